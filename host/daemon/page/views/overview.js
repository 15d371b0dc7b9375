import { json } from "../api.js";
import { ago, badge, card, command, faint, h, items, link, nextSteps, path } from "../dom.js";

/** @import { Json } from "../api.js" */
/** @import { Place } from "../app.js" */

const VERDICTS = ["error", "reject", "wedged", "warn", "unknown", "waiting"];
const FILTERS = ["search", "verdict", "provider", "region", "policy", "code"];

export const title = () => "What needs attention";

/** @param {URLSearchParams} query */
export function controls(query) {
  /** @param {Event} event */
  const input = ({ target }) => {
    const { name, value } = /** @type {HTMLInputElement} */ (target);
    if (value.trim()) query.set(name, value.trim());
    else query.delete(name);
    history.replaceState(null, "", `#/?${query}`);
    dispatchEvent(new Event("changed"));
  };
  /** @param {string} name @param {string} label */
  const field = (name, label) => h("label", {}, label, h("input", { name, type: "search", value: query.get(name) ?? "" }));
  const options = ["", ...VERDICTS].map((value) => h("option", value === query.get("verdict") ? { value, selected: "" } : { value }, value || "any fault"));
  const verdict = h("label", {}, "Verdict", h("select", { name: "verdict" }, options));
  return h("div.filters", { role: "search", input }, field("search", "Search names and messages"), verdict, field("provider", "Provider"), field("region", "Region"));
}

/** @param {Place} place */
export async function load({ query, status, sources }) {
  const asked = new URLSearchParams([...query].filter(([name]) => FILTERS.includes(name)));
  const filters = asked.toString();
  asked.set("perCause", asked.has("code") ? "200" : "5");
  const isWhole = status.ready && sources.every((it) => it.state === "fresh");
  return { ...(await json(`causes?${asked}`)), counts: status.subjects, isWhole, filters };
}

/** @param {Json} finding */
function row({ subject, since, message, silence, cause, next, also }) {
  const place = [subject.region, subject.cluster !== subject.name && subject.cluster].filter(Boolean).join(", ");
  const head = h("div.row", {}, h("h3", {}, link(subject)), faint(place), since && faint("began ", ago(since)), silence && badge("silenced"));
  const inWords = next.filter((/** @type {Json} */ it) => !it.command);
  return [head, h("p", {}, message), path(cause), also && h("p.faint", {}, `Also: ${also}`), nextSteps(inWords)];
}

/** @param {Json} cause @param {string} filters */
function group({ verdict, policy, code, provider, count, findings }, filters) {
  const all = new URLSearchParams([...new URLSearchParams(filters), ...Object.entries({ policy, code, provider })].filter(([name], at, each) => each.findLastIndex((it) => it[0] === name) === at));
  const rest = new URLSearchParams(filters).has("code") ? "Search to find the others." : h("a", { href: `#/?${all}`, "data-key": `${verdict} ${all}` }, "Show more");
  const more = count > findings.length && h("p.faint", {}, `${findings.length} of ${count.toLocaleString("en")} are shown. `, rest);
  return card([badge(verdict), code.replaceAll("-", " "), faint(`${count.toLocaleString("en")} on ${provider}, says ${policy}`)], items(findings.map(row)), more);
}

/** @param {Json} data */
function nothing({ counts, isWhole, filters }) {
  if (filters) return card("Nothing fits these filters", h("p", {}, "Provider and region take whole names."));
  if (!isWhole) return card("Nothing is known to need attention", h("p", {}, "But not all could be seen, so this is no all-clear."), command("unwedge doctor"));
  if (Object.values(counts).some(Boolean)) return card("Nothing needs attention", h("p", {}, "A finding appears here as soon as there is one."));
  return card("There is nothing to judge yet", h("p", {}, "No source has a cluster, pool or machine that a policy matches. This shows what each has:"), command("unwedge doctor"));
}

/** @param {Json} data */
export function draw(data) {
  const tallies = [...VERDICTS, "ok"].filter((it) => data.counts[it] > 0).map((it) => h("li", {}, h("b", {}, data.counts[it].toLocaleString("en")), badge(it)));
  return [
    tallies.length > 0 && h("ul.tallies", { "aria-label": "Subjects by their worst verdict" }, tallies),
    data.filters && h("p", {}, h("a", { href: "#/", "data-key": "clear" }, "Clear the filters")),
    data.causes.length > 0 ? data.causes.map((/** @type {Json} */ it) => group(it, data.filters)) : nothing(data),
    data.more > 0 && h("p.faint", {}, `${data.more} milder causes are not shown. Filter to see them.`),
  ];
}
