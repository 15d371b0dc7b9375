// A subject's past: the chart of its counts, and the timeline that says the same in words.

import { chart } from "../chart.js";
import { badge, card, counted, folded, h, table } from "../dom.js";
import { length, when } from "../time.js";

/** @import { Json } from "../api.js" */
/** @import { Mark, Threshold } from "../chart.js" */

const MARKS_UNFOLDED = 30;
/** @type {Record<string, number>} */
const UNITS = { s: 1, m: 60, h: 3600, d: 86400 };

/** @param {string} at */
const second = (at) => Date.parse(at) / 1000;

/** The settings in force that are lengths of time, each counted from the shortfall's last progress. @param {Json} data @returns {Threshold[]} */
function thresholds({ shortfall, inForce }) {
  const start = second(shortfall?.progressed ?? shortfall?.since?.at);
  const all = inForce.flatMap((/** @type {[string, string]} */ [name, value]) => {
    const seconds = [...value.matchAll(/(\d+)([smhd])/g)].reduce((sum, [, count, unit]) => sum + Number(count) * (UNITS[unit ?? ""] ?? 0), 0);
    return start && /^(\d+[smhd] ?)+$/.test(value) ? [{ at: start + seconds, label: `${name} ${value}` }] : [];
  });
  return all.filter((/** @type {Threshold} */ it) => !Number.isNaN(new Date(it.at * 1000).getTime()));
}

/** @param {Json} past */
function happening(past) {
  switch (past.type) {
    case "verdict": return past.code !== "withdrawn" && [badge(past.verdict), ` ${past.policy}: ${past.code.replaceAll("-", " ")}`];
    case "fault": return `Fault: ${past.fault.message}`;
    case "action": return `Action: ${past.verb} ${past.outcome?.replaceAll("-", " ") ?? "began"}`;
    case "first-node": return `Its first node came, after ${length(past.seconds)}`;
    default: return past.type === "gone" && "It was deleted";
  }
}

/** @param {Json} data @param {Mark[]} marks @param {string} now */
function counts(data, marks, now) {
  const recorded = data.history.filter((/** @type {Json} */ past) => past.type === "counts");
  const limits = thresholds(data);
  // To the minute, so that the chart is not drawn anew at each look.
  const drawing = chart(recorded, marks, limits, Math.ceil(second(data.goneAt ?? now) / 60) * 60);
  if (!drawing) return null;
  const began = data.shortfall?.since?.at;
  const unseen = began && second(began) < second(recorded[0].at) && h("p", { "data-key": "unseen" }, "The shortfall began ", when(began), ", before the first count was recorded.");
  const passings = limits.map(({ at, label }) => h("p", {}, `${label} ${at < second(now) ? "passed" : "passes"} `, when(new Date(at * 1000).toISOString()), "."));
  return card("Counts by stage", drawing, h("div.faint", {}, unseen, passings));
}

/** @param {Array<Mark & { past: Json }>} marks */
const rows = (marks) => table(["Mark", "When", "What"], marks, (it) => String(it.number), ({ number, past }) => [number, when(past.at), happening(past)]);

/** @param {Json} data @param {string} now */
export function draw(data, now) {
  /** @type {Json[]} */
  const happenings = data.history.filter(happening);
  const marks = happenings.map((past, index) => ({ number: index + 1, at: second(past.at), past }));
  const [earlier, latest] = [marks.slice(0, -MARKS_UNFOLDED), marks.slice(-MARKS_UNFOLDED)];
  const timeline = [earlier.length > 0 && folded(`Show ${counted(earlier.length, "earlier mark")}`, rows(earlier)), rows(latest)];
  return [counts(data, latest, now), card("Timeline", marks.length > 0 ? timeline : h("p", {}, "Nothing has happened to it yet."))];
}
