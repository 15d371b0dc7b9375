// The policies that run, the sources, and the daemon's own errors.

import { json } from "../api.js";
import { badge, card, facts, faint, folded, h, items } from "../dom.js";
import { when } from "../time.js";

/** @import { Json } from "../api.js" */
/** @import { Daemon } from "../app.js" */

export const title = () => "Policies and sources";

export const load = () => json("policies");

const LISTINGS_SHOWN = 100;
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 2 });

/** @param {Json} settings */
function settingsInForce(settings) {
  const all = Object.entries(settings ?? {});
  return all.length > 0 ? all.map(([name, value]) => h("div", {}, h("code", {}, `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`))) : "none";
}

/** @param {Json} it @param {boolean} isStale Whether its file now has an error. */
function policy(it, isStale) {
  const { calls, fuel, size } = it.cost;
  const key = it.signer ? [it.signer.name, faint(` ${it.signer.fingerprint}`)] : "nobody";
  const signer = it.reference ? key : "not checked, since it is built in or a file";
  return [
    h("div.row", {}, h("h3", {}, it.name), badge(it.mode), isStale && badge("earlier-version"), faint(`${it.plugin} ${it.version}`, it.mode !== it.manifestMode && `; its manifest asks for ${it.manifestMode}`)),
    isStale && h("p.problem", {}, "Its file has an error, so these are the settings of its last good version."),
    facts([
      ["Settings", settingsInForce(it.settings)],
      ["Granted", [it.allow.join(", ") || "nothing", faint(` (asks for ${it.verbs.join(", ") || "nothing"})`)]],
      ["From", it.reference ?? it.file],
      ["Signed by", signer],
      ["Digest", h("code", { title: it.digest }, `${it.digest.slice(0, 23)}…`)],
      ["Cost", `${Math.ceil(size / 1000).toLocaleString("en")} kB; ${calls > 0 ? `${short.format(fuel / calls)} fuel a call over ${short.format(calls)} calls` : "not called yet"}`],
    ]),
  ];
}

/** @param {Json} it */
function source(it) {
  const failingFirst = it.listings.toSorted((/** @type {Json} */ a, /** @type {Json} */ b) => Number(!a.error) - Number(!b.error));
  const listings = failingFirst.map((/** @type {Json} */ one) => [one.name, one.error ? [badge(one.state), " ", one.error] : one.objects]);
  const shown = [facts(listings.slice(0, LISTINGS_SHOWN)), listings.length > LISTINGS_SHOWN && h("p.faint", {}, `${LISTINGS_SHOWN} of ${listings.length} listings are shown.`)];
  const all = it.state === "fresh" ? folded("Objects by listing", shown) : shown;
  return [h("div.row", {}, h("h3", {}, it.name), badge(it.state), faint(it.kind, it.heardAt && [", heard ", when(it.heardAt)])), it.error && h("p.problem", {}, it.error), all];
}

/** @param {Json} error */
const keyOf = ({ file, line, field, message }) => JSON.stringify([file, line, field, message]);

/** @param {Json} error @param {string | false} effect */
function problem({ file, line, field, message, fix }, effect) {
  return [h("code", {}, [file, line, field].filter(Boolean).join(": ")), effect && h("p.problem", {}, effect), h("p", {}, message), h("p", {}, `Fix: ${fix}`)];
}

/** @param {Record<"errors" | "policies" | "mappings" | "catalogs" | "stale", Json[]>} data @param {Daemon} daemon */
export function draw({ errors, policies, mappings, catalogs, stale }, { status, sources }) {
  /** @type {Json[]} */
  const shards = status.shards ?? [];
  const ofPolicies = new Set(errors.map(keyOf));
  const problems = [...errors, ...status.errors.filter((/** @type {Json} */ it) => !ofPolicies.has(keyOf(it)))];
  /** @param {Json} error */
  const effect = (error) => ofPolicies.has(keyOf(error)) && (stale.includes(error.file) ? "Its last good version keeps running." : "This policy is not running.");
  const none = h("p", {}, "None is running. Add one with `unwedge add`.");
  const running = card("Policies", policies.length > 0 ? items(policies, (it) => it.name, (it) => policy(it, stale.includes(it.file))) : none);
  const others = [
    card("Sources", items(sources, (it) => it.name, source)),
    shards.length > 1 && card("Shards", facts(shards.map((it) => [`Shard ${it.shard ?? "to come"}`, [it.sources.join(", ") || "no source", it.error && h("p.problem", {}, it.error)]]))),
    mappings.length > 0 && card("Mappings", facts(mappings.map((it) => [it.name, [`${it.provider}, from ${it.file}`, it.error && h("p.problem", {}, it.error.message)]]))),
    catalogs.length > 0 && card("Catalogs", facts(catalogs.map((it) => [it.name, `${it.entries} in ${it.file}`]))),
  ];
  return [
    problems.length > 0 && card([badge("error"), "Needs attention"], items(problems, keyOf, (it) => problem(it, effect(it)))),
    h("div.columns", {}, h("div", {}, running), h("div", {}, others)),
  ];
}
