// Chooses the view from the address, asks the daemon again every two seconds, and draws what it last said.

import { drawAccount, loadAccess, takeTokenFromAddress, tokenProblem } from "./account.js";
import { forgetScroll, restoreScroll, route } from "./address.js";
import { Refused, Unreachable, json } from "./api.js";
import { card, h, sentence } from "./dom.js";
import { lostDaemon, lostSources, notice, notices } from "./notices.js";
import { patch } from "./patch.js";
import { setNow } from "./time.js";
import * as actions from "./views/actions.js";
import * as findings from "./views/findings.js";
import * as fleet from "./views/fleet.js";
import * as regions from "./views/regions.js";
import * as subject from "./views/subject.js";
import * as system from "./views/system.js";

/** @import { Json } from "./api.js" */
/** @import { Child } from "./dom.js" */
/** @typedef {{ id: string, query: URLSearchParams }} Route */
/** @typedef {{ access: Json, status: Json, sources: Json[] }} Daemon What every view is told. */
/**
 * @typedef {object} View
 * @property {(route: Route) => Promise<Json>} load
 * @property {(data: Json) => string} title
 * @property {(data: Json, daemon: Daemon) => Child} draw
 * @property {(query: URLSearchParams, data: Json) => Child} [controls] They stay while the view loads or is refused.
 * @property {string} [missing] The title when the daemon has no such thing.
 */

/** @type {Map<string, View>} */
const VIEWS = new Map(Object.entries({ "": fleet, findings, regions, actions, system, subject }));
const EVERY = 2000;
/** A daemon that hangs gives no error for a long time, and nor does a machine that has slept. */
const OUT_OF_DATE_AFTER = 8000;

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @returns {View} */
const currentView = () => VIEWS.get(route().name) ?? fleet;

/** @type {Daemon | undefined} */
let daemon;
/** @type {{ address: string, hasData: boolean } | undefined} What the view on the screen was loaded for. */
let shown;
/** @type {string | undefined} Why the last look failed. */
let failure;
let heardAt = Date.now();
let turn = 0;
let timer = 0;

/** @param {string} title @param {Child} body */
function present(title, body) {
  patch("title", title);
  document.title = `${title} · unwedge`;
  patch("view", body);
}

function drawAlarms() {
  const age = Date.now() - heardAt;
  const isOutdated = Boolean(failure) || age > OUT_OF_DATE_AFTER;
  patch("alarms", isOutdated ? lostDaemon(failure, shown?.hasData ? age / 1000 : undefined) : daemon && lostSources(daemon.sources));
  document.body.classList.toggle("outdated", isOutdated);
  if (!isOutdated || shown?.address === location.hash) return;
  shown = undefined;
  present("Cannot load this view", card("Nothing is known about it", h("p", {}, "It appears here as soon as the daemon answers.")));
}

/** @param {Json} access */
function drawHeader(access) {
  const problem = tokenProblem(access);
  const pending = daemon?.status.actions.plans.pending;
  drawAccount(access);
  patch("notices", [problem && notice("bad", "Token refused.", problem), daemon && notices(daemon.status)]);
  patch("pending", pending > 0 && ` (${pending})`);
}

/** @param {View} view @param {Json} data @param {Daemon | undefined} known There is none without the right to read. */
function drawView(view, data, known) {
  const isRefused = data instanceof Refused;
  if (!known || !isRefused) patch("controls", known && view.controls?.(route().query, data));
  if (!known) present("Sign in", card("This daemon needs a token", h("p", {}, "Choose Sign in, and give a token that may read.")));
  else if (!isRefused) present(view.title(data), view.draw(data, known));
  else present((data.status === 404 && view.missing) || "Cannot load this view", card("The daemon says", h("p", {}, sentence(data.message)), h("p", {}, h("a", { href: "#/findings" }, "See all findings"))));
}

/** @returns {Promise<Daemon>} @param {Json} access */
async function loadDaemon(access) {
  const [status, { sources }] = await Promise.all([json("status"), json("sources")]);
  return { access, status, sources };
}

/** @param {View} view */
const loadView = (view) => view.load(route()).catch((error) => (error instanceof Refused && error.status < 429 ? error : Promise.reject(error)));

/** @param {Daemon} [known] With it, only the view is asked for. */
async function refresh(known) {
  const [own, address, view] = [++turn, location.hash, currentView()];
  clearTimeout(timer);
  try {
    const access = known?.access ?? (await loadAccess());
    const [loaded, data] = access.mayRead ? await Promise.all([known ?? loadDaemon(access), loadView(view)]) : [];
    if (own !== turn || address !== location.hash) return;
    daemon = loaded;
    if (daemon) setNow(daemon.status.now);
    drawHeader(access);
    drawView(view, data, daemon);
    restoreScroll();
    shown = { address, hasData: Boolean(daemon) };
    failure = undefined;
    heardAt = Date.now();
  } catch (error) {
    if (own !== turn) return;
    const isExpected = error instanceof Refused || error instanceof Unreachable;
    if (!isExpected) console.error(error);
    failure = isExpected ? sentence(error.message) : "This page cannot read the daemon's answer. Reload it.";
  } finally {
    if (own === turn) {
      drawAlarms();
      if (!document.hidden) timer = setTimeout(() => refresh(), EVERY);
    }
  }
}

/** The last view goes at once, so that it is never taken for the one that the address names. */
function navigate() {
  takeTokenFromAddress();
  forgetScroll();
  const { name, query } = route();
  document.querySelectorAll("nav a").forEach((it) => (it.ariaCurrent = it.getAttribute("href") === `#/${name}` ? "page" : null));
  shown = undefined;
  part("controls").replaceChildren();
  patch("controls", daemon && currentView().controls?.(query, undefined));
  present("Loading", null);
  drawAlarms();
  refresh();
}

addEventListener("hashchange", () => {
  navigate();
  part("title").focus({ preventScroll: true });
});
addEventListener("changed", () => refresh());
addEventListener("refined", () => refresh(failure ? undefined : daemon));
addEventListener("visibilitychange", () => {
  drawAlarms();
  refresh();
});
globalThis.setInterval(drawAlarms, 1000);
navigate();
