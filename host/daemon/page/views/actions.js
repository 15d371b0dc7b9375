// Plans, pauses, silences and the ledger.

import { json, parse, text } from "../api.js";
import { changeButton } from "../changes.js";
import { card, faint, h, items } from "../dom.js";
import { silenceRow } from "../silences.js";
import * as ledger from "./ledger.js";
import * as plan from "./plan.js";

/** @import { Json } from "../api.js" */
/** @import { Daemon } from "../app.js" */

const WAITING = "Waiting for approval";
const APPROVED = "Approved, and not yet started";
const STARTED = "Under way and ended";
const HELD = "Not carried out";

export const title = () => "Actions";

export async function load() {
  const [plans, lines] = await Promise.all([json("actions?limit=100"), text("ledger?newest=true&limit=50")]);
  return { ...plans, lines: lines.split("\n").filter(Boolean).map(parse).reverse() };
}

/** @param {Json} it @returns {string} */
function headingOf(it) {
  if (plan.awaitsApproval(it)) return WAITING;
  if (plan.isApproved(it)) return APPROVED;
  return it.beganAt || it.state === "queued" ? STARTED : HELD;
}

/** @param {Json[]} pauses @param {Json[]} approved @param {Json} access */
function switches(pauses, approved, access) {
  const title = pauses.length > 1 ? "End your own pause? Changes start once every pause has ended." : "Let changes start again?";
  const detail = approved.length > 0 ? `These are approved, and will then start: ${approved.map(plan.inWords).join("; ")}.` : undefined;
  const pause = { verb: pauses.length > 0 ? "Add your own pause" : "Pause all actions", title: "Let no change start? Plans under way finish.", path: "pause", needsReason: true };
  return [pauses.length > 0 && changeButton(access, { verb: "Resume", title, detail, path: "resume" }), changeButton(access, pause)];
}

/** @param {{ plans: Json[], lines: Json[], silences: Json[], pauses: Json[], total: number }} data @param {Daemon} daemon */
export function draw({ plans, lines, silences, pauses, total }, { access }) {
  const groups = Map.groupBy(plans, headingOf);
  /** @param {string} heading */
  const group = (heading) => groups.has(heading) && card(heading, items(groups.get(heading) ?? [], (it) => it.plan, (it) => plan.draw(it, access, pauses.length > 0)));
  const controls = access.mayChange
    ? [switches(pauses, groups.get(APPROVED) ?? [], access), !access.mayApprove && faint("Your token may pause, silence and dismiss, but not approve.")]
    : faint(access.mayApprove ? "Your token may approve, but not pause, silence or dismiss." : "To approve, dismiss or pause, sign in with a token that may make changes.");
  return [
    h("div.tallies", {}, controls),
    group(WAITING) || card(WAITING, h("p", {}, "None. A plan waits here when its policy has `mode: approve` and the verb in `allow`.")),
    [APPROVED, STARTED, HELD].map(group),
    total > plans.length && h("p.faint", {}, `${plans.length} of ${total} plans are shown. \`unwedge actions -o json\` lists more.`),
    silences.length > 0 && card("Silences", items(silences, (it) => it.id, (it) => silenceRow(it, access))),
    ledger.draw(lines),
  ];
}
