// The one dialog, which asks for some values and acts on them.

import { h } from "./dom.js";

/** @typedef {{ label: string, input: Record<string, string | false> }} Field */
/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} [detail]
 * @property {string} verb
 * @property {Field[]} fields
 * @property {(values: Record<string, string>) => Promise<string | undefined>} act It gives what went wrong, if anything did.
 */

/** Stays open with the error if acting fails. @param {Question} question */
export function ask({ title, detail, verb, fields, act }) {
  const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
  const outcome = h("div", { role: "alert" });
  const buttons = [h("button.main", {}, verb), h("button", { type: "button", click: () => dialog.close() }, "Cancel")];
  /** A request that has been sent can be neither repeated nor called back. @param {boolean} isBusy */
  const setBusy = (isBusy) => {
    dialog.ariaBusy = String(isBusy);
    dialog.setAttribute("closedby", isBusy ? "none" : "closerequest");
    buttons.forEach((button) => button.toggleAttribute("disabled", isBusy));
    outcome.replaceChildren(isBusy ? h("p.faint", {}, "Sent. Waiting for the daemon's answer.") : "");
  };
  /** @param {Event} event */
  const submit = async (event) => {
    event.preventDefault();
    if (dialog.ariaBusy === "true") return;
    const values = Object.fromEntries([...dialog.querySelectorAll("input")].map((input) => [input.name, input.value]));
    setBusy(true);
    const problem = await act(values).finally(() => setBusy(false));
    if (problem) outcome.replaceChildren(h("p.problem", {}, problem));
    else dialog.close();
    dispatchEvent(new Event("changed"));
  };
  dialog.oncancel = (event) => {
    if (dialog.ariaBusy === "true") event.preventDefault();
  };
  const inputs = fields.map(({ label, input }) => h("label", {}, h("span", {}, label), h("input", input)));
  dialog.replaceChildren(h("form", { submit }, h("h2", { id: "question" }, title), detail && h("p", {}, detail), inputs, outcome, h("div.buttons", {}, buttons)));
  dialog.showModal();
}
