// Builds elements. Text only ever becomes a text node, so nothing from an object or a plugin is read as markup.

/** @import { Json } from "./api.js" */
/** @typedef {Node | string | number | false | null | undefined | Children} Child */
/** @typedef {Array<Child>} Children */

/** @type {Record<string, [string, string]>} Each word has a sign as well as a colour. */
const LOOKS = {
  error: ["bad", "✕"], reject: ["bad", "⊘"], wedged: ["bad", "■"], warn: ["care", "▲"], unknown: ["blind", "?"],
  waiting: ["calm", "…"], ok: ["good", "✓"], pending: ["care", "▲"], running: ["calm", "▶"], helped: ["good", "✓"],
  failed: ["bad", "✕"], "did-not-help": ["bad", "✕"], fresh: ["good", "✓"], partial: ["care", "▲"], stale: ["bad", "✕"],
};

/** @param {Child} child @returns {Array<Node | string>} */
export function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child instanceof Node) return [child];
  // A character that reverses what follows could make one name pass for another.
  return child || child === 0 ? [String(child).replace(/[\u202a-\u202e\u2066-\u2069]/g, "\ufffd")] : [];
}

/** @param {Node | string} prose Messages put flags and fields in backticks. @returns {Array<Node | string>} */
function withCode(prose) {
  return typeof prose === "string" ? prose.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part)) : [prose];
}

/**
 * @param {string} name A tag, and classes after dots.
 * @param {Record<string, string | ((event: Event) => unknown)>} attributes A function listens to the event of that name.
 * @param {...Child} children
 */
export function h(name, attributes, ...children) {
  const [tag = "", ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "string") element.setAttribute(key, value);
    else element.addEventListener(key, value);
  }
  element.append(...nodes(children).flatMap((it) => (tag === "p" || tag === "div" ? withCode(it) : it)));
  return element;
}

/** @param {string} word */
export function badge(word) {
  const [tone, sign] = LOOKS[word] ?? ["plain", "·"];
  return h(`span.badge.${tone}`, {}, h("span", { "aria-hidden": "true" }, `${sign} `), word.replaceAll("-", " "));
}

/** @param {Child} title @param {...Child} body */
export const card = (title, ...body) => h("section.card", {}, h("h2.row", {}, title), body);

/** @param {...Child} body */
export const faint = (...body) => h("span.faint", {}, body);

/** @param {Child[]} all */
export const items = (all) => h("ul.items", {}, all.map((item) => h("li", {}, item)));

/** @param {Array<[string, Child]>} pairs */
export const facts = (pairs) => pairs.length > 0 && h("dl", {}, pairs.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));

/** @param {string} id */
const addressOf = (id) => `#/subject/${encodeURIComponent(id)}`;

/** @param {Json} subject */
export const link = ({ id, kind, name }) => h("a", { href: addressOf(id), "data-key": id }, `${kind} ${name}`);

/** @param {string[]} heads @param {Child[][]} rows */
export function table(heads, rows) {
  /** @param {Child[]} row */
  const line = (row) => h("tr", {}, row.map((cell, at) => h("td", { "data-label": heads[at] ?? "" }, h("div", {}, cell))));
  return h("table", {}, h("thead", {}, h("tr", {}, heads.map((head) => h("th", { scope: "col" }, head)))), h("tbody", {}, rows.map(line)));
}

/** @param {string} text */
export function command(text) {
  const shown = h("pre", {}, text);
  /** @param {Event} event */
  const click = async ({ target }) => {
    // A page that is served over plain HTTP has no clipboard.
    const word = await navigator.clipboard?.writeText(text).then(() => "Copied", () => undefined);
    if (!word) getSelection()?.selectAllChildren(shown);
    if (target instanceof HTMLElement) target.textContent = word ?? "Selected";
  };
  return h("div.command", {}, shown, h("button", { type: "button", "data-key": `copy ${text}`, click }, "Copy"));
}

/** @param {Json[]} hints */
export const nextSteps = (hints) => [
  hints.filter((it) => !it.command).map((it) => h("p", {}, h("strong", {}, "First move: "), it.about)),
  hints.filter((it) => it.command).map((it) => [h("p", {}, `Next: ${it.about}`), command(it.command)]),
];

/** The way from a finding's subject to its cause. @param {Json} cause */
export function path(cause) {
  if (!cause || cause.path.length < 2) return null;
  const steps = cause.path.map((/** @type {Json} */ it) => h("li", {}, h("a", { href: addressOf(it.id), "data-key": `step ${cause.path[0].id} ${it.id}` }, it.title)));
  return h("ol.path", { "aria-label": "The path to the cause" }, steps, h("li", {}, h("strong", {}, cause.note)));
}

/** @param {number} seconds */
export function length(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${Math.floor(seconds)}s`;
  if (minutes < 120) return `${minutes}m`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)}h ${minutes % 60}m` : `${Math.floor(minutes / 1440)}d`;
}

/** @param {string} at It is worded by `tellTimes`, so that the clock's passing redraws nothing. */
export const ago = (at) => h("time", { datetime: at, title: at });

/** @param {string} now The daemon's, since this machine's may differ. */
export function tellTimes(now) {
  for (const time of document.querySelectorAll("time")) {
    const seconds = (Date.parse(now) - Date.parse(time.dateTime)) / 1000;
    const words = seconds < -60 ? `in ${length(-seconds)}` : seconds < 60 ? "just now" : `${length(seconds)} ago`;
    if (time.textContent !== words) time.textContent = words;
  }
}

/**
 * Asks for some values, and stays open with the error if `act` fails.
 * @param {string} question
 * @param {string} verb
 * @param {Array<[string, Record<string, string>]>} fields Each a label and the input's attributes.
 * @param {(values: Record<string, string>) => Promise<unknown>} act
 */
export function ask(question, verb, fields, act) {
  const [dialog, error] = [/** @type {HTMLDialogElement} */ (document.querySelector("dialog")), h("p", { role: "alert" })];
  /** @param {Event} event */
  const submit = async (event) => {
    event.preventDefault();
    if (dialog.ariaBusy === "true") return;
    const values = Object.fromEntries([...dialog.querySelectorAll("input")].map((input) => [input.name, input.value]));
    setBusy(true);
    try {
      await act(values);
      dialog.close();
    } catch (failure) {
      error.textContent = failure instanceof Error ? failure.message : "It failed.";
    } finally {
      setBusy(false);
      dispatchEvent(new Event("changed"));
    }
  };
  const buttons = [h("button.main", {}, verb), h("button", { type: "button", click: () => dialog.close() }, "Cancel")];
  /** A request that has been sent can be neither repeated nor called back. @param {boolean} isBusy */
  const setBusy = (isBusy) => {
    dialog.ariaBusy = String(isBusy);
    buttons.forEach((button) => button.toggleAttribute("disabled", isBusy));
  };
  dialog.oncancel = (event) => dialog.ariaBusy === "true" && event.preventDefault();
  const inputs = fields.map(([label, attributes]) => h("label", {}, label, h("input", attributes)));
  dialog.replaceChildren(h("form", { submit }, h("h2", { id: "question" }, question), inputs, error, h("div.buttons", {}, buttons)));
  dialog.showModal();
}
