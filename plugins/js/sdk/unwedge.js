// Write an unwedge policy in JavaScript: its settings, and a function from a subject to a finding.

/// <reference path="./host.d.ts" />
/** @import { Kind, Moment, Verdict } from "./model.js" */
/** @import { Setting, Values } from "./settings.js" */
import * as host from "unwedge:policy/host@1.1.0";

export { SettingError, setting } from "./settings.js";
export { Subject, query } from "./subject.js";

/**
 * A verb on the subject, a verb on a linked one, or an edit of the subject's spec for a person to make.
 * @typedef {string | { verb: string, target?: import("./subject.js").Subject } | { suggest: string, from: unknown, to: unknown }} Action
 */

/**
 * @typedef {object} Finding
 * @property {Verdict} verdict
 * @property {string} code A stable name for the cause.
 * @property {string} message Cause and fix. Leave elapsed time out: readers render it from `since`.
 * @property {Moment | Date} [since] When the state that it describes began. A plain time counts as reported.
 * @property {Date} [recheck] When it would change with no new facts. The host looks again then.
 * @property {"symptom" | "pattern" | "cause"} [role] How near it is to the cause. A report leads with the nearest.
 * @property {{ path: import("./subject.js").Subject[], key: string, note: string }} [causedBy] Where the cause is, by a
 *   walk's path and a few words. A report folds findings with the same key.
 * @property {string} [firstMove] What a person should do first, in words. The host adds the commands.
 * @property {Record<string, unknown>} [evidence] The facts that it rests on.
 * @property {Action[]} [actions] What it proposes.
 */

/**
 * @template {Record<string, Setting<unknown>>} S
 * @typedef {object} Policy
 * @property {string} name
 * @property {string} version
 * @property {string} [summary] What it does, in a line.
 * @property {Kind[]} [kinds] It sees only these.
 * @property {string[]} [providers] It sees only these.
 * @property {string[]} [verbs] Those that it may propose.
 * @property {string[]} [paths] Those of `subject.object` that it reads, such as `spec.limits` or
 *   `metadata.annotations["a.io/b"]`.
 * @property {boolean} [lints] It judges specs, so `unwedge lint` reports all its findings and not only a `reject`.
 * @property {S} [settings]
 * @property {(settings: Values<S>) => void} [validate] Throws a `SettingError` for settings that cannot be used.
 * @property {(subject: import("./subject.js").Subject, now: Date, settings: Values<S>) => Finding | undefined} evaluate
 */

/**
 * Gives a policy its types. `policy.js` exports the result as its default.
 * @template {Record<string, Setting<unknown>>} S
 * @param {Policy<S>} definition
 */
export function policy(definition) {
  return definition;
}

/**
 * Tells `unwedge explain` the value of a setting for this subject, after the policy's own overrides.
 * @param {string} name @param {unknown} value
 */
export function inForce(name, value) {
  if (host.isExplaining()) host.inForce(name, String(value));
}

/**
 * Asks for a path of `subject.object` that a setting needs. Call it from `validate`.
 * @param {string[]} path A list of keys, such as `["spec", "limits"]`.
 * @param {string} setting The setting that the error points at if the path is forbidden.
 */
export function declare(path, setting) {
  if (!Array.isArray(path)) throw new TypeError('a declared path is a list of keys, such as ["spec", "limits"]');
  host.declare(path, `/${setting}`);
}

/**
 * Says that the subject cannot be judged, and why. Its verdict is then `error`, whatever `evaluate` returns.
 * @param {string} message
 */
export function fail(message) {
  host.fail(message);
}

/** Whether the subjects are manifests that were never applied, and so have no status or history. @returns {boolean} */
export function isLinting() {
  return host.isLinting();
}
