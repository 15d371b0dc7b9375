// The findings, grouped by cause.

import { json } from "../api.js";
import { command } from "../commands.js";
import { card, counted, h, items, keyed } from "../dom.js";
import { heading, row, tally } from "../finding.js";
import { addressWith, filtersOf } from "./filters.js";

/** @import { Json } from "../api.js" */
/** @import { Daemon, Route } from "../app.js" */

export { controls } from "./filters.js";

export const title = () => "Findings";

/** @param {Route} route */
export async function load({ query }) {
  const filters = filtersOf(query);
  const asked = new URLSearchParams([...filters, ["perCause", filters.has("code") ? "200" : "5"]]);
  return { ...(await json(`causes?${asked}`)), filters };
}

/** @param {Json} cause @param {URLSearchParams} filters @param {Json[]} sources */
function group(cause, filters, sources) {
  const { verdict, policy, code, provider, count, findings } = cause;
  const rest = filters.has("code") ? "Search to find the others." : h("a", { href: addressWith(filters, { verdict, policy, code, provider }) }, "Show more");
  const more = count > findings.length && h("p.faint", {}, `${findings.length} of ${count.toLocaleString("en")} are shown. `, rest);
  const rows = items(findings, (/** @type {Json} */ it) => it.subject.id, (it) => row(it, sources));
  return keyed(`${verdict} ${policy} ${code} ${provider} ${findings[0]?.cause?.key}`, card(heading(cause), rows, more));
}

/** What an empty list means when nothing is filtered. @param {Json} data @param {Daemon} daemon */
export function noFindings({ ready, policiesBehind }, { status, sources }) {
  const isWhole = ready && policiesBehind.length === 0 && sources.every((it) => it.state === "fresh");
  if (!isWhole) return card("Nothing is known to need attention", h("p", {}, "But not all could be seen or judged, so this is no all-clear."), command("unwedge doctor"));
  if (Object.values(status.subjects).some(Boolean)) return card("Nothing needs attention", h("p", {}, "A finding appears here as soon as there is one."));
  return card("There is nothing to judge yet", h("p", {}, "No source has a cluster, pool, machine or workload that a policy matches. This shows what each has:"), command("unwedge doctor"));
}

/** @param {Json} data @param {Daemon} daemon */
export function draw(data, daemon) {
  const { causes, filters, more, subjects } = data;
  const tallies = tally(subjects, (verdict) => addressWith(filters, { verdict }));
  const hint = filters.has("search") || filters.has("verdict") ? "Remove a filter to see more." : "Choose the verdict ok or waiting to see what has no fault.";
  const none = filters.size > 0 ? card("Nothing fits these filters", h("p", {}, hint)) : noFindings(data, daemon);
  return [
    tallies.length > 0 && h("div.tallies", { role: "group", "aria-label": "Rows by verdict" }, tallies),
    causes.length > 0 ? causes.map((/** @type {Json} */ it) => group(it, filters, daemon.sources)) : none,
    more > 0 && h("p.faint", {}, `Not shown: ${counted(more, "milder cause")}. Filter to see them.`),
  ];
}
