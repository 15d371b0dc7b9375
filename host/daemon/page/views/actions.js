import { json, text } from "../api.js";
import { ago, ask, badge, card, command, faint, h, items, link, nextSteps, table } from "../dom.js";

/** @import { Json } from "../api.js" */
/** @import { Place } from "../app.js" */

export const title = () => "Actions";

/** @param {Place} place */
export async function load({ mayChange }) {
  const [plans, lines] = await Promise.all([json("actions?limit=100"), text("ledger?newest=true&limit=50")]);
  return { ...plans, ledger: lines.split("\n").filter(Boolean).map((line) => JSON.parse(line)).reverse(), mayChange };
}

/** @param {string} verb @param {string} question @param {string} path @param {{ needsReason?: boolean, isMain?: boolean }} [how] */
function button(verb, question, path, { needsReason, isMain } = {}) {
  const click = () => {
    const name = { name: "by", required: "", value: localStorage.getItem("unwedge-name") ?? "" };
    ask(question, verb, [["Your name, for the ledger", name], ["Reason", needsReason ? { name: "reason", required: "" } : { name: "reason" }]], (values) => {
      localStorage.setItem("unwedge-name", values.by ?? "");
      return json(path, values);
    });
  };
  return h(isMain ? "button.main" : "button", { type: "button", "data-key": path, click }, verb);
}

/** @param {Json} it @param {boolean} mayChange */
function plan(it, mayChange) {
  const steps = h("ol.steps", {}, it.steps.map((/** @type {Json} */ step) => h("li", {}, step.about, step.begun && faint(" (begun)"), step.command && command(step.command))));
  const [isOpen, what] = [["pending", "queued", "running"].includes(it.state), `${it.verb} ${it.target.kind} ${it.target.name}`];
  const isPaused = it.refusals.some((/** @type {Json} */ no) => no.reason === "paused");
  const refusals = isOpen ? [] : it.refusals;
  const approve = it.state === "pending" && button("Approve", `Approve: ${what}?${isPaused ? " It will start on resume." : ""}`, `actions/${it.plan}/approve`, { isMain: true });
  const mayBeDismissed = it.state === "pending" || (it.approval && !it.beganAt);
  return [
    h("div.row", {}, badge(it.state), h("h3", {}, it.verb, " ", link(it.target)), faint(`by ${it.policy}, `, ago(it.endedAt ?? it.beganAt ?? it.openedAt))),
    isOpen && h("p", {}, it.message),
    it.approval && !it.beganAt && h("p", {}, `Approved by ${it.approval.by}.`, it.state === "queued" && isPaused && " It starts on resume."),
    it.change && h("p", {}, `Change ${it.change.field} from ${it.change.from} to ${it.change.to}.`),
    refusals.map((/** @type {Json} */ no) => h("p", {}, `Not started, because ${no.message}. `, faint(`Rule ${no.rule}`))),
    it.detail && h("p", {}, `${it.detail[0].toUpperCase()}${it.detail.slice(1)}.`),
    it.steps.length > 0 && (isOpen ? steps : h("details", { "data-key": it.plan }, h("summary", { "data-key": `steps ${it.plan}` }, "Its steps"), steps)),
    nextSteps(it.next),
    mayBeDismissed && mayChange && h("div.buttons", {}, approve, button("Dismiss", `Dismiss: ${what}?`, `actions/${it.plan}/dismiss`)),
  ];
}

/** @param {Json} it */
function line(it) {
  const who = it.by && `by ${it.by}${it.reason ? `: ${it.reason}` : ""}`;
  const detail = [it.about, it.outcome, it.detail, it.title, who, ...(it.refusals ?? []).map((/** @type {Json} */ no) => no.message)];
  return [ago(it.at), it.event.replaceAll("-", " "), it.target ? [it.verb, " ", link(it.target)] : "–", detail.filter(Boolean).join("; ") || "–"];
}

/** @param {{ plans: Json[], ledger: Json[], silences: Json[], pauses: Json[], total: number, mayChange: boolean }} data */
export function draw({ plans, ledger, silences, pauses, total, mayChange }) {
  /** @param {string[]} states */
  const those = (states) => plans.filter((it) => states.includes(it.state)).map((it) => plan(it, mayChange));
  const [pending, started, held] = [those(["pending"]), those(["running", "queued", "helped", "did-not-help", "failed"]), those(["refused", "dismissed", "suggested"])];
  const approved = plans.filter((it) => it.state === "queued" && it.approval).map((it) => `${it.verb} ${it.target.name}`);
  const whose = pauses.length > 1 ? "End your own pause? Changes start once every pause has ended." : "Let changes start again?";
  const resume = pauses.length > 0 && button("Resume", approved.length > 0 ? `${whose} These are approved, and will then start: ${approved.join(", ")}.` : whose, "resume");
  const toggle = [resume, button(resume ? "Add your own pause" : "Pause all actions", "Let no change start? Plans under way finish.", "pause", { needsReason: true })];
  const none = h("p", {}, "None. A plan waits here when its policy has ", h("code", {}, "mode: approve"), " and the verb in ", h("code", {}, "allow"), ".");
  return [
    h("div.tallies", {}, mayChange ? toggle : faint("To approve, dismiss or pause, sign in with the token that may make changes.")),
    card("Waiting for approval", pending.length > 0 ? items(pending) : none),
    started.length > 0 && card("Under way and ended", items(started)),
    held.length > 0 && card("Not carried out", items(held)),
    total > plans.length && h("p.faint", {}, `${plans.length} of ${total} plans are shown. The command unwedge actions lists them all.`),
    silences.length > 0 && card("Silences", items(silences.map((it) => [it.subject, h("div", {}, faint(`by ${it.by}: ${it.reason}. It ends `, ago(it.until)))]))),
    card(["Ledger", faint("this replica's latest lines")], ledger.length > 0 ? table(["When", "What", "Plan", "Detail"], ledger.map(line)) : h("p", {}, "Each decision and step will be written here.")),
  ];
}
