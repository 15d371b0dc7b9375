import { json, text } from "../api.js";
import { chart } from "../chart.js";
import { ago, badge, card, command, facts, faint, h, items, length, link, nextSteps, path, table } from "../dom.js";

/** @import { Json } from "../api.js" */
/** @import { Place } from "../app.js" */

const MARKS_SHOWN = 30;
/** @type {Record<string, number>} */
const UNITS = { s: 1, m: 60, h: 3600, d: 86400 };

/** @param {Json} data */
export const title = ({ subject }) => `${subject.kind} ${subject.name}`;

/** @param {Place} place */
export async function load({ id, status }) {
  const state = await json(`subjects/${id}`);
  const [report, explanation] = await Promise.all([text(`reports/${id}`), state.shortfall && json(`explanations/${id}`)]);
  const inForce = (explanation?.policies ?? []).flatMap((/** @type {Json} */ it) => Object.entries(it.inForce ?? {}));
  // To the minute, so that the chart is not drawn anew at each look.
  return { ...state, report, inForce, now: Math.ceil(Date.parse(state.goneAt ?? status.now) / 60000) * 60 };
}

/** The settings in force that are lengths of time, each counted from the shortfall's last progress. @param {Json} data */
function thresholds({ shortfall, inForce }) {
  const start = Date.parse(shortfall?.progressed ?? shortfall?.since?.at) / 1000;
  return inForce.flatMap((/** @type {[string, string]} */ [name, value]) => {
    const seconds = [...value.matchAll(/(\d+)([smhd])/g)].reduce((sum, [, count, unit]) => sum + Number(count) * (UNITS[unit ?? ""] ?? 0), 0);
    return start && /^(\d+[smhd] ?)+$/.test(value) ? [{ at: start + seconds, label: `${name} ${value}` }] : [];
  });
}

/** @param {Json} past */
function happening(past) {
  switch (past.type) {
    case "verdict": return [badge(past.verdict), ` ${past.policy}: ${past.code.replaceAll("-", " ")}`];
    case "fault": return `Fault: ${past.fault.message}`;
    case "action": return `Action: ${past.verb} ${past.outcome?.replaceAll("-", " ") ?? "began"}`;
    case "first-node": return `Its first node came, after ${length(past.seconds)}`;
    default: return past.type === "gone" && "It was deleted";
  }
}

/** @param {Json} it */
function finding(it) {
  const since = it.since && faint("began ", ago(it.since), it.sinceBasis === "assumed" && ", which is assumed");
  const evidence = facts(it.evidence.map((/** @type {Json} */ one) => [one.name, one.value]));
  return [h("div.row", {}, badge(it.verdict), h("h3", {}, it.policy), since), h("p", {}, it.message), path(it.cause), evidence, nextSteps(it.next)];
}

/** @param {Json} data */
export function draw(data) {
  /** @type {Record<"history" | "findings" | "related" | "attempts", Json[]>} */
  const { history, findings, related = [], attempts = [] } = data;
  const { provider, region, cluster, namespace } = data.subject;
  const marks = history.filter((past) => happening(past) && past.code !== "withdrawn").slice(-MARKS_SHOWN);
  const rank = ["error", "reject", "wedged", "warn", "unknown", "waiting", "ok"];
  const said = findings.toSorted((a, b) => rank.indexOf(a.verdict) - rank.indexOf(b.verdict));
  const drawing = chart(history.filter((past) => past.type === "counts"), marks, thresholds(data), data.now);
  const story = [
    drawing && card("Counts by stage", drawing),
    card("Timeline", marks.length > 0 ? table(["Mark", "When", "What"], marks.map((past, at) => [at + 1, ago(past.at), happening(past)])) : h("p", {}, "Nothing has happened to it yet.")),
    card("Support report", h("p", {}, "Its timeline as Markdown, for a ticket."), h("details", { "data-key": "report" }, h("summary", { "data-key": "show report" }, "Show it"), command(data.report))),
  ];
  const beside = [
    card("Findings", said.length > 0 ? items(said.map(finding)) : h("p", {}, data.goneAt ? "It has been deleted." : "No policy says anything about it.")),
    related.length > 0 && card("Linked subjects", items(related.map((it) => h("div.row", {}, faint(it.relation), link(it.subject), it.verdict && badge(it.verdict))))),
    attempts.length > 0 && card("Earlier attempts", items(attempts.map((it) => [it.subject, h("div", {}, faint("ended ", ago(it.ended), it.fault && `: ${it.fault.message}`))]))),
  ];
  const about = [provider, region, cluster && `cluster ${cluster}`, namespace && `namespace ${namespace}`, data.phase && `its provider says ${data.phase}`];
  return [h("div.tallies", {}, h("div.row", {}, data.verdict && badge(data.verdict), faint(about.filter(Boolean).join(" · ")))), h("div.columns", {}, h("div", {}, story), h("div", {}, beside))];
}
