// Commands to copy, and the next steps that hold them.

import { h } from "./dom.js";

/** @import { Json } from "./api.js" */

const CONFIRMED_FOR = 3000;

/** @type {{ button: HTMLElement, timer: number } | undefined} The clipboard holds one text, so one button says so. */
let confirmed;

function endConfirmation() {
  if (!confirmed) return;
  clearTimeout(confirmed.timer);
  confirmed.button.textContent = "Copy";
  confirmed = undefined;
}

/** @param {string} text */
export function command(text) {
  const shown = h("pre", {}, text);
  const click = async () => {
    // A page that is served over plain HTTP has no clipboard.
    const isCopied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    if (!isCopied) getSelection()?.selectAllChildren(shown);
    endConfirmation();
    button.textContent = isCopied ? "Copied" : "Selected";
    confirmed = { button, timer: setTimeout(endConfirmation, CONFIRMED_FOR) };
  };
  const button = h("button", { type: "button", click }, "Copy");
  return h("div.command", { "data-key": text, "data-whole": "" }, shown, button);
}

/** @param {Json[]} hints */
export const nextSteps = (hints) => [
  hints.filter((it) => !it.command).map((it) => h("p", {}, h("strong", {}, "First move: "), it.about)),
  hints.filter((it) => it.command).map((it) => [h("p", {}, `Next: ${it.about}`), command(it.command)]),
];
