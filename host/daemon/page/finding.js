// One finding: what is wrong, why, what to do, and who is told.

import { nextSteps } from "./commands.js";
import { badge, faint, h, verbatim } from "./dom.js";
import { author } from "./people.js";
import { addressOf, link, place, sourceOf } from "./subjects.js";
import { when } from "./time.js";

/** @import { Json } from "./api.js" */

/** The worst comes first. */
export const VERDICTS = ["error", "reject", "wedged", "warn", "unknown", "waiting", "ok"];

/** @param {Record<string, number>} counts @param {(verdict: string) => string} addressFor */
export function tally(counts, addressFor) {
  const present = VERDICTS.filter((verdict) => counts[verdict]);
  return present.map((verdict) => h("a.tally", { href: addressFor(verdict), "data-key": verdict }, h("b", {}, counts[verdict]?.toLocaleString("en")), " ", badge(verdict)));
}

/** The way from a finding's subject to its cause. @param {Json} cause */
function path(cause) {
  if (!cause || cause.path.length < 2) return null;
  const steps = cause.path.map((/** @type {Json} */ it) => h("li", {}, h("a", { href: addressOf(it.id), "data-key": it.id }, it.title)));
  return h("ol.path", { "aria-label": "The path to the cause" }, steps, h("li", {}, h("strong", {}, cause.note)));
}

/** @param {Json} finding @param {Json[]} sources */
export function flags({ subject, silence, sinks }, sources) {
  const isLost = sources.some((it) => it.name === sourceOf(subject) && it.state !== "fresh");
  return [isLost && badge("out-of-date"), silence && badge("silenced"), sinks?.length === 0 && badge("nobody-is-told")];
}

/** @param {Json} finding */
export function explanation({ message, cause, next, also, since, sinceBasis, silence, sinks }) {
  return [
    h("p", {}, message),
    path(cause),
    nextSteps(next),
    h("div.faint", {},
      since && h("p", { "data-key": "since" }, "Began ", when(since), sinceBasis === "assumed" && ", which is assumed", "."),
      also && h("p", { "data-key": "also" }, "Also: ", verbatim(also)),
      silence && h("p", { "data-key": "silence" }, `Silenced by ${author(silence)}: ${silence.reason}. That ends `, when(silence.until), "."),
      sinks?.length > 0 && h("p", { "data-key": "sinks" }, `Routed to ${sinks.join(", ")}.`)),
  ];
}

/** A finding in a list of several subjects. @param {Json} finding @param {Json[]} sources */
export const row = (finding, sources) => [h("div.row", {}, h("h3", {}, link(finding.subject)), place(finding.subject), flags(finding, sources)), explanation(finding)];

/** @param {Json} cause */
export const heading = ({ verdict, policy, code, provider, count }) => [badge(verdict), code.replaceAll("-", " "), faint(`${count.toLocaleString("en")} on ${provider}, says ${policy}`)];
