// Turns a policy into the contract's three exports. Only the build uses it.

/** @import { Finding, Policy } from "./unwedge.js" */
import * as host from "unwedge:policy/host@1.1.0";
import { SettingError, setting } from "./settings.js";
import { Subject, releaseHandles } from "./subject.js";

const VERDICTS = ["ok", "waiting", "unknown", "warn", "wedged", "reject"];
const FIELDS = ["verdict", "code", "message", "since", "recheck", "role", "causedBy", "firstMove", "evidence", "actions"];

/** @param {unknown} value */
function text(value) {
  return typeof value === "object" && !(value instanceof Error) ? JSON.stringify(value) : String(value);
}

/** A component has no console of its own. */
function redirectConsole() {
  const levels = { debug: "debug", log: "info", info: "info", warn: "warn", error: "error" };
  for (const [method, level] of Object.entries(levels)) {
    Object.assign(console, {
      [method]: (/** @type {unknown[]} */ ...parts) => host.log(level, parts.map(text).join(" ")),
    });
  }
}

/** Ends the instance with the message and the innermost place outside the SDK. @param {any} error @returns {never} */
function abort(error) {
  const places = [...String(error?.stack).matchAll(/@(?:\.?\/)*(.*\.m?js):(\d+)/g)];
  const place = places.find(([, file]) => !file.includes(".unwedge/") && !file.includes("initializer"));
  const at = place ? ` at ${place[1]}:${place[2]}` : "";
  host.log("error", error instanceof Error ? `${error.name}${at}: ${error.message}` : text(error));
  throw new Error("the policy has failed");
}

/** @param {Finding} finding */
function send(finding) {
  const { verdict, code, message, since, recheck, role, causedBy, firstMove, evidence = {}, actions = [] } = finding;
  const stray = Object.keys(finding).find((key) => !FIELDS.includes(key));
  if (finding instanceof Promise) throw new TypeError("evaluate must not be async: it has nothing to wait for");
  if (stray) throw new TypeError(`a finding has no \`${stray}\`; use ${FIELDS.join(", ")}`);
  if (!VERDICTS.includes(verdict)) throw new TypeError(`${text(verdict)} is no verdict; use ${VERDICTS.join(", ")}`);
  if (typeof code !== "string" || typeof message !== "string")
    throw new TypeError("a finding needs a code and a message");
  const sent = new host.Finding(verdict, code, message);
  if (since instanceof Date) sent.since({ at: BigInt(+since), basis: "reported" });
  else if (since) sent.since({ at: BigInt(+since.at), basis: since.basis });
  if (recheck) sent.recheck(BigInt(+recheck));
  if (role) sent.role(role);
  if (causedBy) sent.causedBy(causedBy.path.map(Subject.handleOf), text(causedBy.key), text(causedBy.note));
  if (firstMove) sent.firstMove(text(firstMove));
  sent.evidence(Object.entries(evidence).map(([name, value]) => [name, text(value)]));
  for (const action of actions) {
    if (typeof action === "string") sent.propose(action, undefined);
    else if ("suggest" in action) sent.suggest(action.suggest, text(action.from), text(action.to));
    else if (Object.keys(action).some((key) => key !== "verb" && key !== "target")) throw new TypeError("an action takes `verb` and `target`");
    else sent.propose(action.verb, action.target && Subject.handleOf(action.target));
  }
  return sent;
}

/** @param {Policy<any>} policy */
export function exported(policy) {
  if (typeof policy?.evaluate !== "function") throw new TypeError("policy.js must `export default policy({...})`");
  const { name, version, summary, kinds, providers, verbs, paths, lints } = policy;
  const all = setting.object(policy.settings ?? {});
  /** @type {any} */
  let settings;
  return {
    describe: () =>
      JSON.stringify({ name, version, summary, match: { kinds, providers }, verbs, paths, lints, settings: all.schema }),

    /** @param {string} json */
    configure(json) {
      redirectConsole();
      try {
        settings = all.read(JSON.parse(json));
        policy.validate?.(settings);
      } catch (error) {
        // The bindings take whatever is thrown here, but for an Error, as the refusal.
        throw error instanceof SettingError ? error.refusal : abort(error);
      }
    },

    /** @param {any} handle @param {bigint} now */
    evaluate(handle, now) {
      try {
        const finding = policy.evaluate(new Subject(handle), new Date(Number(now)), settings);
        const sent = finding ? send(finding) : undefined;
        releaseHandles();
        return sent;
      } catch (error) {
        return abort(error);
      }
    },
  };
}
