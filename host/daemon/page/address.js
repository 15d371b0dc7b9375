// The address, the browser's history, and how far each entry of it was scrolled.

/** @type {Map<string, number>} By the id of an entry of the history. */
const scrolled = new Map();
/** @type {string | undefined} The entry on the screen. There is none while a view loads, since the page is then short. */
let watched;

history.scrollRestoration = "manual";
addEventListener("scroll", () => watched && watched === history.state?.id && scrolled.set(watched, document.documentElement.scrollTop));

export function route() {
  const [, path = "", search] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  const [name = "", ...id] = path.split("/");
  // The findings were once the first view, and links to them are still about.
  return { name: name || (search ? "findings" : ""), id: id.join("%2F"), query: new URLSearchParams(search) };
}

/** @param {URLSearchParams | Record<string, string>} filters */
export const findingsAddress = (filters) => `#/findings?${new URLSearchParams(filters)}`.replace(/\?$/, "");

function watchScroll() {
  if (!history.state?.id) history.replaceState({ id: String(Math.random()) }, "");
  watched = history.state.id;
  return scrolled.get(history.state.id) ?? 0;
}

export function forgetScroll() {
  watched = undefined;
}

/** Once a view is drawn, goes back to where its reader had been. */
export function restoreScroll() {
  if (!watched) document.documentElement.scrollTop = watchScroll();
}

/** Changes the filters. Typing on in one field makes one entry in the history. @param {string} address @param {string} [field] */
export function refine(address, field) {
  if (address === location.hash) return;
  if (field && history.state?.field === field) history.replaceState(history.state, "", address);
  else history.pushState({ id: String(Math.random()), field }, "", address);
  watchScroll();
  dispatchEvent(new Event("refined"));
}
