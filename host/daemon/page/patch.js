// Brings the page in line with a new drawing. What has not changed is not touched, so it keeps its selection and focus.
//
// An element stands for the earlier one of the same tag, class and `data-key`. One with `data-whole` looks after its
// own content, and is replaced only when its key changes.

import { nodes } from "./dom.js";

/** @import { Child } from "./dom.js" */

const HANDLERS = ["onclick", "oninput", "onchange", "onsubmit"];

/** @param {Node} node */
const identity = (node) => (node instanceof HTMLElement ? `${node.tagName} ${node.className} ${node.dataset.key}` : node.nodeName);

/** @param {Node} old @param {Node} next */
function update(old, next) {
  if (!(old instanceof HTMLElement && next instanceof HTMLElement)) {
    if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
    return;
  }
  if (old.hasAttribute("data-whole")) return;
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    // Whether a `details` is open is the reader's choice.
    if (name === "open" || value === old.getAttribute(name)) continue;
    // The content security policy refuses a style that is set as an attribute.
    if (name === "style") old.style.cssText = next.style.cssText;
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  for (const handler of HANDLERS) Reflect.set(old, handler, Reflect.get(next, handler));
  updateChildren(old, [...next.childNodes]);
}

/** @param {HTMLElement} parent @param {Node[]} wanted */
function updateChildren(parent, wanted) {
  const spare = Map.groupBy(parent.childNodes, identity);
  const children = wanted.map((next) => {
    const old = spare.get(identity(next))?.shift();
    if (old) update(old, next);
    return old ?? next;
  });
  for (const gone of [...spare.values()].flat()) gone.remove();
  let place = parent.firstChild;
  for (const child of children) {
    if (child === place) place = place.nextSibling;
    else parent.insertBefore(child, place);
  }
}

/** @param {string} id @param {Child} drawing */
export function patch(id, drawing) {
  const focused = document.activeElement;
  const fragment = document.createDocumentFragment();
  fragment.append(...nodes(drawing));
  updateChildren(/** @type {HTMLElement} */ (document.getElementById(id)), [...fragment.childNodes]);
  // An element that has changed its place in a list has lost the focus.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}
