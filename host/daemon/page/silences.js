// Sets, describes and ends silences.

import { changeButton } from "./changes.js";
import { faint, h, verbatim } from "./dom.js";
import { byWhom } from "./people.js";
import { addressOf } from "./subjects.js";
import { when } from "./time.js";

/** @import { Json } from "./api.js" */

/** @param {Json} access @param {string} verb @param {string} what @param {Json} body Its `subject` or its `match`. */
export function silenceButton(access, verb, what, body) {
  const fields = [{ label: "For how long, such as `30m` or `4h`", input: { name: "for", required: "", value: "2h" } }];
  const detail = "Its notices and actions stop until the silence ends. Its findings stay on this page.";
  return access.mayChange && changeButton(access, { verb, title: `Silence ${what}?`, detail, path: "silences", body, fields, needsReason: true });
}

/** @param {string} pattern It may have `*` and `?`. @param {string} name */
function fits(pattern, name) {
  const expression = pattern.replace(/\*+/g, "*").replace(/[\\^$.+()[\]{}|]/g, "\\$&").replaceAll("*", ".*").replaceAll("?", ".");
  return new RegExp(`^${expression}$`).test(name);
}

/** @param {Json} silence @param {string} source */
export const namesSource = ({ match }, source) => (match?.sources ?? []).some((/** @type {string} */ pattern) => fits(pattern, source));

/** Whether it covers all that its sources have. @param {Json} silence */
export const isOfWholeSources = ({ policy, match }) => !policy && Object.entries(match).every(([field, values]) => field === "sources" || Object.keys(values ?? {}).length === 0);

/** @param {Json} match */
function matchInWords({ labels, ...lists }) {
  const pairs = Object.entries(labels ?? {}).map(([key, value]) => `${key}=${value}`);
  const set = Object.entries({ ...lists, labels: pairs }).filter(([, values]) => values?.length > 0);
  return set.map(([field, values]) => `${values.length > 1 ? field : field.replace(/s$/, "")} ${values.join(", ")}`).join(" · ") || "everything";
}

/** @param {Json} silence @param {Json} access */
export function silenceRow(silence, access) {
  const { id, subject, match, policy, until } = silence;
  const what = subject ?? matchInWords(match ?? {});
  const end = { verb: "End silence", title: `End the silence on ${what}?`, path: `silences/${encodeURIComponent(id)}`, method: "DELETE" };
  return [
    h("p", {}, "Silenced: ", subject ? h("a", { href: addressOf(subject) }, subject) : verbatim(what), policy && `, for the policy ${policy} alone`),
    h("p", {}, faint(`Silence ${id}, ${byWhom(silence)}. It ends `, when(until), ".")),
    access.mayChange && h("div.buttons", {}, changeButton(access, end)),
  ];
}
