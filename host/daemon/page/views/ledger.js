// The ledger's lines in words.

import { card, faint, h, table } from "../dom.js";
import { byWhom } from "../people.js";
import { link, place } from "../subjects.js";
import { exact, when } from "../time.js";

/** @import { Json } from "../api.js" */

/** @param {Json} line */
function event({ event, refusals }) {
  const isWaiting = event === "refused" && refusals.some((/** @type {Json} */ it) => it.reason === "needs-approval");
  return isWaiting ? "awaits approval" : event.replaceAll("-", " ");
}

/** @param {Json} line */
function detail(line) {
  const { on, silence, change, step, about, outcome, until, refusals = [] } = line;
  const parts = [
    silence && (on ? `${on}, as silence ${silence}` : `silence ${silence}`),
    change && `set ${change.field} from ${change.from} to ${change.to}`,
    about && `step ${step}: ${about}`,
    outcome?.replaceAll("-", " "),
    line.detail,
    line.title,
    line.by && byWhom(line),
    until && `until ${exact(Date.parse(until))}`,
    line.event === "started" && line.approver && `approved by ${line.approver}`,
    ...refusals.map((/** @type {Json} */ it) => it.message),
  ];
  return parts.filter(Boolean).join("; ") || "–";
}

/** @param {Json} line */
const plan = ({ verb, target, plan }) => (target ? [verb, " ", link(target), h("div", {}, place(target), faint(" · plan ", h("code", {}, plan)))] : "–");

/** @param {Json[]} lines */
export function draw(lines) {
  const rows = table(["When", "What", "Plan", "Detail"], lines, (it) => String(it.seq), (it) => [when(it.at), event(it), plan(it), detail(it)]);
  return card(["Ledger", faint("this replica's latest lines; `unwedge ledger` has them all")], lines.length > 0 ? rows : h("p", {}, "Each decision and step will be written here."));
}
