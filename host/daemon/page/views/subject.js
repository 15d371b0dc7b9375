// One subject. Its findings come before its past, so that on a phone the cause and its command are first.

import { json, text } from "../api.js";
import { command } from "../commands.js";
import { badge, card, facts, faint, folded, h, items, verbatim } from "../dom.js";
import { VERDICTS, explanation, flags } from "../finding.js";
import { silenceButton } from "../silences.js";
import { link, place, placeInWords } from "../subjects.js";
import { when } from "../time.js";
import * as history from "./history.js";

/** @import { Json } from "../api.js" */
/** @import { Daemon, Route } from "../app.js" */

export const missing = "No such subject";

/** @param {Json} data */
export const title = ({ subject }) => `${subject.kind} ${subject.name}`;

/** @param {Route} route */
export async function load({ id }) {
  const state = await json(`subjects/${id}`);
  const [report, explained] = await Promise.all([text(`reports/${id}`), state.shortfall && json(`explanations/${id}`)]);
  const inForce = (explained?.policies ?? []).flatMap((/** @type {Json} */ it) => Object.entries(it.inForce ?? {}));
  return { ...state, report, inForce };
}

/** @param {Json} it @param {Json[]} sources */
function finding(it, sources) {
  const evidence = facts(it.evidence.map((/** @type {Json} */ one) => [one.name, verbatim(one.value)]));
  return [h("div.row", {}, badge(it.verdict), h("h3", {}, it.policy), flags(it, sources)), explanation(it), evidence];
}

/** @param {Json} it */
const relative = ({ relation, subject, verdict }) => h("div.row", {}, faint(relation), link(subject), verdict && badge(verdict), place(subject));

/** @param {Json} it */
const attempt = ({ subject, ended, fault }) => [verbatim(subject), h("div", {}, faint("ended ", when(ended), fault && `: ${fault.message}`))];

/** @param {Json} data @param {Daemon} daemon */
export function draw(data, { access, status, sources }) {
  /** @type {Record<"findings" | "related" | "attempts", Json[]>} */
  const { findings, related = [], attempts = [] } = data;
  const { subject, verdict, phase, stale, goneAt } = data;
  const said = findings.toSorted((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
  const none = h("p", {}, goneAt ? ["It was deleted ", when(goneAt), "."] : "No policy says anything about it.");
  const silence = !goneAt && silenceButton(access, "Silence this subject", `${title(data)} (${placeInWords(subject)})`, { subject: subject.id });
  const present = [
    card("Findings", said.length > 0 ? items(said, (it) => it.policy, (it) => finding(it, sources)) : none, silence && h("div.buttons", {}, silence)),
    related.length > 0 && card("Linked subjects", items(related, (it) => `${it.relation} ${it.subject.id}`, relative)),
    attempts.length > 0 && card("Earlier attempts", items(attempts, (it) => it.subject, attempt)),
  ];
  const report = card("Support report", h("p", {}, "Its timeline as Markdown, for a ticket."), folded("Show it", command(data.report)));
  const about = faint(verbatim([placeInWords(subject), subject.provider, phase && `its provider says ${phase}`].filter(Boolean).join(" · ")));
  return [
    h("div.tallies", {}, h("div.row", {}, verdict && badge(verdict), stale && badge("out-of-date"), about)),
    h("div.columns.even", {}, h("div", {}, present), h("div", {}, history.draw(data, status.now), report)),
  ];
}
