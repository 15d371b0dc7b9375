// Buttons that change something. Each asks who and why, for the ledger.

import { Refused, Unreachable, json } from "./api.js";
import { ask } from "./dialog.js";
import { h, sentence } from "./dom.js";

/** @import { Json } from "./api.js" */
/** @import { Field } from "./dialog.js" */
/**
 * @typedef {object} Change
 * @property {string} verb
 * @property {string} title
 * @property {string} [detail]
 * @property {string} path
 * @property {string} [method]
 * @property {Json} [body] What is sent beside the fields.
 * @property {Field[]} [fields]
 * @property {boolean} [needsReason]
 * @property {boolean} [isMain]
 */

const NAME = "unwedge-name";

/** Says what went wrong, and whether the change was made. @param {unknown} error */
function failure(error) {
  const unsure = "The change may have gone through, so look at the ledger under Actions before you try again.";
  if (error instanceof Unreachable) return `${error.message} ${unsure}`;
  if (!(error instanceof Refused)) throw error;
  if (error.status === 401) return "The daemon does not know your token. Nothing was changed. Sign in again.";
  if (error.status === 403) return "Your token does not allow this. Nothing was changed. Sign in with one that does.";
  return `${sentence(error.message)} ${error.status < 500 ? "Nothing was changed." : unsure}`;
}

/** @param {Json} access @param {Change} change */
export function changeButton(access, { verb, title, detail, path, method = "POST", body, fields = [], needsReason, isMain }) {
  /** @param {Record<string, string>} values */
  const act = (values) => {
    if (values.by) localStorage.setItem(NAME, values.by);
    return json(path, { method, body: { ...values, ...body } }).then(() => undefined, failure);
  };
  const click = () => {
    const name = { label: "Your name, for the ledger", input: { name: "by", required: "", value: localStorage.getItem(NAME) ?? "" } };
    const reason = { label: "Reason", input: { name: "reason", required: Boolean(needsReason) && "" } };
    const signature = access.name && `The ledger will name you as ${access.name}.`;
    ask({ title, detail: [detail, signature].filter(Boolean).join(" "), verb, fields: [...(access.name ? [] : [name]), ...fields, reason], act });
  };
  return h(isMain ? "button.main" : "button", { type: "button", "data-key": `${verb} ${path}`, click }, verb);
}
