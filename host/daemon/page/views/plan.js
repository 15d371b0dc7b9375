// One plan, with its steps and the buttons that decide it.

import { changeButton } from "../changes.js";
import { command, nextSteps } from "../commands.js";
import { badge, faint, folded, h, sentence } from "../dom.js";
import { author, byWhom } from "../people.js";
import { link, place, placeInWords } from "../subjects.js";
import { when } from "../time.js";

/** @import { Json } from "../api.js" */

/** @param {Json} plan */
export const isApproved = (plan) => Boolean(plan.approval) && !plan.beganAt && !plan.dismissal;

/** Its state alone does not tell, since a pause or another hold can hide the need for approval. @param {Json} plan */
export const awaitsApproval = (plan) => plan.asksApproval && !plan.approval && !plan.dismissal;

/** @param {Json} plan */
export const inWords = ({ verb, target }) => `${verb} ${target.kind} ${target.name} (${placeInWords(target)})`;

/** @param {Json} plan @param {string} reason */
const isHeldBy = (plan, reason) => plan.refusals.some((/** @type {Json} */ it) => it.reason === reason);

/** @param {Json} plan @param {Json} access @param {boolean} isPaused */
function buttons(plan, access, isPaused) {
  const [path, what] = [`actions/${plan.plan}`, inWords(plan)];
  const detail = `This is plan ${plan.plan}.`;
  const approval = { path: `${path}/approve`, detail: isPaused ? `${detail} It will start on resume.` : detail };
  const undo = plan.dismissal && !plan.beganAt && { ...approval, verb: "Undo and approve", title: `Take back the dismissal by ${plan.dismissal.by}, and approve: ${what}?`, body: { dismissal: plan.dismissal.at } };
  const all = [
    access.mayApprove && awaitsApproval(plan) && changeButton(access, { ...approval, verb: "Approve", title: `Approve: ${what}?`, isMain: true }),
    access.mayApprove && undo && changeButton(access, undo),
    access.mayChange && (awaitsApproval(plan) || isApproved(plan)) && changeButton(access, { verb: "Dismiss", title: `Dismiss: ${what}?`, detail, path: `${path}/dismiss` }),
  ];
  return all.some(Boolean) && h("div.buttons", {}, all);
}

/** The step that the plan's detail is about, if it is about one. @param {Json} plan */
const troubledStep = ({ steps, endedAt }) => steps.findLast((/** @type {Json} */ it) => it.state === "failed") ?? (endedAt ? undefined : steps.find((/** @type {Json} */ it) => it.state === "running"));

/** @param {Json} plan */
function steps(plan) {
  /** @param {Json} step */
  const draw = (step) => h("li", {},
    step.about,
    plan.beganAt && [" ", badge(plan.endedAt && step.state === "waiting" ? "not-reached" : step.state)],
    plan.detail && step === troubledStep(plan) && h("p.problem", {}, sentence(plan.detail)),
    step.command && command(step.command));
  const list = h("ol.steps", {}, plan.steps.map(draw));
  const isInView = awaitsApproval(plan) || isApproved(plan) || ["queued", "running"].includes(plan.state) || troubledStep(plan);
  return isInView ? list : folded("Its steps", list);
}

/** @param {Json} plan @param {Json} access @param {boolean} isPaused */
export function draw(plan, access, isPaused) {
  const { approval, dismissal, change } = plan;
  const saidElsewhere = ["needs-approval", dismissal && "dismissed", isApproved(plan) && "paused"];
  const refusals = plan.beganAt ? [] : plan.refusals.filter((/** @type {Json} */ it) => !saidElsewhere.includes(it.reason));
  const state = isApproved(plan) ? "approved" : awaitsApproval(plan) ? "pending" : plan.state;
  const startsOnResume = isApproved(plan) && isHeldBy(plan, "paused") && refusals.length === 0;
  return [
    h("div.row", {}, badge(state), h("h3", {}, plan.verb, " ", link(plan.target)), place(plan.target)),
    !plan.endedAt && h("p", { "data-key": "message" }, plan.message),
    approval && h("p", { "data-key": "approval" }, sentence(`Approved ${byWhom(approval)}`), startsOnResume && " It starts on resume.", isApproved(plan) && faint(" The approval lapses ", when(approval.until), ".")),
    dismissal && h("p", { "data-key": "dismissal" }, `Dismissed by ${author(dismissal)} `, when(dismissal.at), dismissal.reason ? `: ${dismissal.reason}` : "."),
    change && h("p", {}, `Change ${change.field} from ${change.from} to ${change.to}.`),
    refusals.map((/** @type {Json} */ it) => h("p", {}, `Not started, because ${it.message}. `, faint(`Rule ${it.rule}`))),
    plan.detail && !troubledStep(plan) && h("p", {}, sentence(plan.detail)),
    plan.steps.length > 0 && steps(plan),
    nextSteps(plan.next),
    h("p.faint", {}, "Plan ", h("code", {}, plan.plan), ` of ${plan.policy}, ${plan.endedAt ? "ended" : plan.beganAt ? "began" : "opened"} `, when(plan.endedAt ?? plan.beganAt ?? plan.openedAt)),
    buttons(plan, access, isPaused),
  ];
}
