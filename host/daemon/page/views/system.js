import { json } from "../api.js";
import { ago, badge, card, facts, faint, h, items } from "../dom.js";

/** @import { Json } from "../api.js" */
/** @import { Place } from "../app.js" */

export const title = () => "Policies and sources";

/** @param {Place} place */
export async function load({ status, sources }) {
  return { ...(await json("policies")), errors: status.errors, shards: status.shards ?? [], sources };
}

const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 2 });

/** @param {Json} it */
function policy(it) {
  const { calls, fuel, size } = it.cost;
  const key = it.signer ? [it.signer.name, faint(` ${it.signer.fingerprint}`)] : "nobody";
  const signer = it.reference ? key : "not checked, since it is built in or a file";
  return [
    h("div.row", {}, h("h3", {}, it.name), badge(it.mode), faint(`${it.plugin} ${it.version}`, it.mode !== it.manifestMode && `; its manifest asks for ${it.manifestMode}`)),
    facts([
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
  const listings = it.listings.map((/** @type {Json} */ one) => [one.name, one.error ? [badge(one.state), " ", one.error] : one.objects]);
  const all = it.state === "fresh" ? h("details", { "data-key": it.name }, h("summary", { "data-key": `of ${it.name}` }, "Objects by listing"), facts(listings.slice(0, 100))) : facts(listings.slice(0, 100));
  return [h("div.row", {}, h("h3", {}, it.name), badge(it.state), faint(it.kind, it.heardAt && [", heard ", ago(it.heardAt)])), it.error && h("p", {}, it.error), all];
}

/** @param {Json} it */
const problem = ({ file, line, field, message, fix }) => [h("code", {}, [file, line, field].filter(Boolean).join(": ")), h("p", {}, message), h("p", {}, `Fix: ${fix}`)];

/** @param {Record<"errors" | "policies" | "mappings" | "catalogs" | "sources" | "shards", Json[]>} data */
export function draw({ errors, policies, mappings, catalogs, sources, shards }) {
  const running = card("Policies", policies.length > 0 ? items(policies.map(policy)) : h("p", {}, "None is running. Add one with ", h("code", {}, "unwedge add"), "."));
  const others = [
    card("Sources", items(sources.map(source))),
    shards.length > 1 && card("Shards", facts(shards.map((it) => [`Shard ${it.shard ?? "to come"}`, [it.sources.join(", ") || "no source", it.error && h("p", {}, it.error)]]))),
    mappings.length > 0 && card("Mappings", facts(mappings.map((it) => [it.name, `${it.provider}, from ${it.file}`]))),
    catalogs.length > 0 && card("Catalogs", facts(catalogs.map((it) => [it.name, `${it.entries} in ${it.file}`]))),
  ];
  return [
    errors.length > 0 && card([badge("error"), "Needs attention", faint("a policy's last good version keeps running")], items(errors.map(problem))),
    h("div.columns", {}, h("div", {}, running), h("div", {}, others)),
  ];
}
