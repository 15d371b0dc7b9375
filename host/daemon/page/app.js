// Chooses the view from the address, asks the daemon again every two seconds, and redraws what has changed.

import { Refused, hasToken, json, keepToken, takesTokens } from "./api.js";
import { ask, card, h, nodes, tellTimes } from "./dom.js";
import * as actions from "./views/actions.js";
import * as overview from "./views/overview.js";
import * as regions from "./views/regions.js";
import * as subject from "./views/subject.js";
import * as system from "./views/system.js";

/** @import { Json } from "./api.js" */
/** @import { Child } from "./dom.js" */
/** @typedef {{ id: string, query: URLSearchParams, status: Json, sources: Json[], mayChange: boolean }} Place */
/**
 * @typedef {object} View
 * @property {(place: Place) => Promise<Json>} load
 * @property {(data: Json) => string} title
 * @property {(data: Json) => Child} draw
 * @property {(query: URLSearchParams) => Child} [controls] They are not redrawn, so typing is never disturbed.
 */

/** @type {Map<string, View>} */
const VIEWS = new Map(Object.entries({ "": overview, regions, actions, system, subject }));
const EVERY = 2000;

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Map<string, string>} By part, what it was last drawn from. */
const drawn = new Map();
let turn = 0;
let timer = 0;

/** @param {string} id @param {Json} data @param {() => Child} draw */
function show(id, data, draw) {
  const [place, key] = [part(id), JSON.stringify(data)];
  if (drawn.get(id) === key) return;
  drawn.set(id, key);
  const keyed = () => [...place.querySelectorAll("[data-key]")];
  const focused = keyed().find((it) => it === document.activeElement)?.getAttribute("data-key");
  const open = new Set(keyed().filter((it) => it.hasAttribute("open")).map((it) => it.getAttribute("data-key")));
  place.replaceChildren(...nodes(draw()));
  keyed().filter((it) => open.has(it.getAttribute("data-key"))).forEach((it) => it.setAttribute("open", ""));
  const again = keyed().find((it) => it.getAttribute("data-key") === focused);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

/** @param {string[][]} all Each a tone, a heading and the rest. */
const notify = (all) => show("notices", all, () => all.map(([tone, head, rest]) => h(`p.notice.${tone}`, {}, h("strong", {}, head), " ", rest)));

/** @param {Json} status @param {Json[]} sources */
function noticesOf({ demo, ready, errors, actions: { pauses } }, sources) {
  const lost = sources.filter((it) => it.state !== "fresh").map((it) => it.name);
  return [
    demo && ["calm", "This is a simulation.", "The providers are made up, and at first a second is a minute. The engine, the policies and the guard are real."],
    !ready && ["care", "Not ready.", "A source or a shard has not answered, or the store cannot be written. What is shown may be a part."],
    lost.length > 0 && ["bad", `Not up to date: ${lost.join(", ")}.`, "What cannot be listed is unknown. See Policies and sources."],
    errors.length > 0 && ["bad", "The daemon needs attention.", "See Policies and sources."],
    pauses.length > 0 && ["care", "All actions are paused", pauses.map((/** @type {Json} */ it) => `by ${it.by}: ${it.reason}`).join("; ")],
  ].filter(Boolean);
}

function route() {
  const [path = "", query] = location.hash.replace(/^#\/?/, "").split("?");
  const [name = "", id = ""] = path.split("/");
  return { name, id, query: new URLSearchParams(query), view: VIEWS.get(name) ?? overview };
}

/** @param {string} title @param {Json} data @param {() => Child} draw */
function present(title, data, draw) {
  show("title", title, () => title);
  document.title = `${title} · unwedge`;
  show("view", [title, data], draw);
}

async function refresh() {
  const [own, { id, query, view }] = [++turn, route()];
  clearTimeout(timer);
  try {
    const { mayRead, mayChange } = await json("access");
    part("account").hidden = false;
    show("account", [mayRead && hasToken(), mayChange], () => (mayChange ? "Sign out" : mayRead && hasToken() ? "Read-only: sign out" : "Sign in"));
    part("account").onclick = mayRead && hasToken() ? signOut : signIn;
    part("controls").hidden = !mayRead;
    if (!mayRead) {
      notify([]);
      return present("Sign in", null, () => card("This daemon needs a token", h("p", {}, "Choose Sign in, and give its ", h("code", {}, "api.token"), " or ", h("code", {}, "api.readToken"), ".")));
    }
    const [status, { sources }] = await Promise.all([json("status"), json("sources")]);
    const data = await view.load({ id, query, status, sources, mayChange }).catch((error) => (error instanceof Refused ? error : Promise.reject(error)));
    if (own !== turn) return;
    notify(noticesOf(status, sources));
    show("pending", status.actions.plans.pending ?? 0, () => status.actions.plans.pending > 0 && ` (${status.actions.plans.pending})`);
    part("view").classList.remove("outdated");
    if (data instanceof Refused) present("No answer", data.message, () => card("The daemon says", h("p", {}, data.message)));
    else present(view.title(data), data, () => view.draw(data));
    tellTimes(status.now);
  } catch (error) {
    if (own !== turn) return;
    const why = error instanceof Refused ? error.message : "It does not answer.";
    notify([["bad", "Lost the daemon.", `${why} What is shown is out of date. This page keeps trying.`]]);
    part("view").classList.add("outdated");
  } finally {
    if (own === turn && !document.hidden) timer = setTimeout(refresh, EVERY);
  }
}

function signIn() {
  const field = { name: "token", type: "password", required: "", autocomplete: "off" };
  ask("Sign in", "Sign in", [["The config's token, or else the file `token` in the state folder", field]], async ({ token = "" }) => {
    if (!(await takesTokens())) throw new Error("The token would cross the network in the clear, so it was not sent. Set api.tls in the daemon's config.");
    keepToken(token);
    if ((await json("access")).isKnown) return;
    keepToken("");
    throw new Error("That is not one of this daemon's tokens.");
  });
}

function signOut() {
  keepToken("");
  refresh();
}

function navigate() {
  // `unwedge demo` prints such an address. A fragment is never sent to a server.
  if (location.hash.startsWith("#token=")) {
    keepToken(location.hash.slice("#token=".length));
    history.replaceState(null, "", "#/");
  }
  const { name, query, view } = route();
  document.querySelectorAll("nav a").forEach((it) => (it.ariaCurrent = it.getAttribute("href") === `#/${name}` ? "page" : null));
  part("controls").replaceChildren(...nodes("controls" in view && view.controls?.(query)));
  return refresh();
}

addEventListener("hashchange", () => navigate().then(() => part("title").focus()));
addEventListener("changed", refresh);
addEventListener("visibilitychange", refresh);
// The chart takes its colours when it is drawn.
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawn.delete("view"));
navigate();
