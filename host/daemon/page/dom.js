// Builds elements. Text only ever becomes a text node, so nothing from an object or a plugin is read as markup.

/** @typedef {Node | string | number | false | null | undefined | Children} Child */
/** @typedef {Array<Child>} Children */

/** @type {Record<string, [string, string]>} Each word has a sign as well as a colour. */
const LOOKS = {
  error: ["bad", "✕"], reject: ["bad", "⊘"], wedged: ["bad", "■"], warn: ["care", "▲"], unknown: ["blind", "?"],
  waiting: ["calm", "…"], ok: ["good", "✓"], pending: ["care", "▲"], running: ["calm", "▶"], helped: ["good", "✓"],
  failed: ["bad", "✕"], "did-not-help": ["bad", "✕"], fresh: ["good", "✓"], partial: ["care", "▲"], stale: ["bad", "✕"],
  done: ["good", "✓"], approved: ["calm", "✓"], delivering: ["good", "✓"], "partly-short": ["care", "▲"],
  "not-delivering": ["bad", "■"], "nobody-is-told": ["care", "▲"], "out-of-date": ["bad", "✕"], "earlier-version": ["care", "▲"],
};

/** The tags that hold sentences. Any other, such as a heading or a link, holds its text to the letter. */
const PROSE = new Set(["p", "div", "span", "dd", "li"]);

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
 * @param {Record<string, string | false | ((event: Event) => unknown)>} attributes A function handles the event of that name.
 * @param {...Child} children
 */
export function h(name, attributes, ...children) {
  const [tag = "", ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "string") element.setAttribute(key, value);
    else if (value) Reflect.set(element, `on${key}`, value);
  }
  element.append(...nodes(children).flatMap((it) => (PROSE.has(tag) ? withCode(it) : it)));
  return element;
}

/** A name or a value, in which a backtick means nothing. @param {string} text */
export const verbatim = (text) => h("bdi", {}, text);

/** @param {string} word */
export function badge(word) {
  const [tone, sign] = LOOKS[word] ?? ["plain", "·"];
  return h(`span.badge.${tone}`, {}, h("span", { "aria-hidden": "true" }, `${sign} `), word.replaceAll("-", " "));
}

/** Tells `patch` which element this is from one drawing to the next. @param {string} key @param {HTMLElement} element */
export function keyed(key, element) {
  element.dataset.key = key;
  return element;
}

/** @param {Child} title @param {...Child} body */
export const card = (title, ...body) => h("section.card", typeof title === "string" ? { "data-key": title } : {}, h("h2.row", {}, title), body);

/** @param {...Child} body */
export const faint = (...body) => h("span.faint", {}, body);

/** @template T @param {T[]} all @param {(item: T) => string} keyOf @param {(item: T) => Child} draw */
export const items = (all, keyOf, draw) => h("ul.items", {}, all.map((item) => keyed(keyOf(item), h("li", {}, draw(item)))));

/** @param {Array<[string, Child]>} pairs */
export const facts = (pairs) => pairs.length > 0 && h("dl", {}, pairs.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));

/** @param {string} summary @param {...Child} body */
export const folded = (summary, ...body) => h("details", {}, h("summary", {}, summary), body);

/** @template T @param {string[]} heads @param {T[]} all @param {(item: T) => string} keyOf @param {(item: T) => Child[]} cellsOf */
export function table(heads, all, keyOf, cellsOf) {
  /** @param {T} item */
  const line = (item) => keyed(keyOf(item), h("tr", {}, cellsOf(item).map((cell, at) => h("td", { "data-label": heads[at] ?? "" }, h("div", {}, cell)))));
  return h("table", {}, h("thead", {}, h("tr", {}, heads.map((head) => h("th", { scope: "col" }, head)))), h("tbody", {}, all.map(line)));
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} words */
export const sentence = (words) => `${words.charAt(0).toUpperCase()}${words.slice(1)}${/[.?]$/.test(words) ? "" : "."}`;
