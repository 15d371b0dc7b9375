// The search and the filters of the findings. The address holds them, and each one in it is shown.

import { findingsAddress, refine, route } from "../address.js";
import { h } from "../dom.js";
import { VERDICTS } from "../finding.js";

/** @import { Json } from "../api.js" */

/** Each has a list of choices, under its plural, in the answer of /v1/causes. */
const CHOSEN = ["source", "cluster", "namespace", "provider", "region"];
const FILTERS = ["search", "verdict", ...CHOSEN, "label", "policy", "code"];
/** The daemon is asked once the typing has paused for this long. */
const TYPING_PAUSE = 300;

let timer = 0;

/** @param {URLSearchParams} query */
export const filtersOf = (query) => new URLSearchParams([...query].filter(([name, value]) => FILTERS.includes(name) && value));

/** @param {URLSearchParams} filters @param {Record<string, string>} changes An empty value takes its filter away. */
export const addressWith = (filters, changes) => findingsAddress(filtersOf(new URLSearchParams({ ...Object.fromEntries(filters), ...changes })));

/** @param {HTMLInputElement} control */
function apply({ name, value, isConnected, type }) {
  if (isConnected) refine(addressWith(route().query, { [name]: value.trim() }), type === "search" ? name : undefined);
}

/** @param {Event} event */
const change = ({ target }) => apply(/** @type {HTMLInputElement} */ (target));

/** @param {Event} event */
function input(event) {
  clearTimeout(timer);
  timer = setTimeout(() => change(event), TYPING_PAUSE);
}

/** @param {string} name @param {string[]} choices @param {string} chosen @param {string} any */
function select(name, choices, chosen, any) {
  const options = [...new Set(["", ...choices, chosen])].map((value) => h("option", { value, "data-key": value, selected: value === chosen && "" }, value || any));
  return h("div.field", {}, h("label", { for: `filter-${name}` }, `${name.charAt(0).toUpperCase()}${name.slice(1)}`), h("select", { id: `filter-${name}`, name, change }, options));
}

/** @param {URLSearchParams} query @param {Json} data */
export function controls(query, data) {
  const filters = filtersOf(query);
  /** @param {string} name */
  const value = (name) => filters.get(name) ?? "";
  const search = h("input", { name: "search", type: "search", "aria-label": "Search", placeholder: "Search names, places and messages", value: value("search"), input });
  const fields = [
    select("verdict", VERDICTS, value("verdict"), value("search") ? "any" : "any fault"),
    CHOSEN.map((name) => select(name, data?.choices[`${name}s`] ?? [], value(name), "any")),
    h("label", {}, "Labels", h("input", { name: "label", type: "search", placeholder: "team=ml", value: value("label"), change })),
  ];
  const chips = [...filters].map(([name, set]) => h("a.chip", { href: addressWith(filters, { [name]: "" }), "data-key": name, "aria-label": `Remove the filter ${name}: ${set}` }, `${name}: ${set} ✕`));
  // On a phone they are folded, so that a cause is on the first screen.
  const more = h("details", { open: !matchMedia("(max-width: 46rem)").matches && "" }, h("summary", {}, "Filters"), h("div.fields", {}, fields));
  return h("div.filters", { role: "search" }, search, more, chips.length > 0 && h("div.row", {}, chips, h("a", { href: "#/findings" }, "Clear the filters")));
}
