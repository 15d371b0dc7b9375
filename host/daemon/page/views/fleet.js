// The first view: the worst cause, and then each source, worst first.

import { findingsAddress } from "../address.js";
import { json } from "../api.js";
import { badge, card, counted, faint, h, items, keyed } from "../dom.js";
import { VERDICTS, heading, row, tally } from "../finding.js";
import { isOfWholeSources, namesSource, silenceButton, silenceRow } from "../silences.js";
import { when } from "../time.js";
import { noFindings } from "./findings.js";

/** @import { Json } from "../api.js" */
/** @import { Daemon } from "../app.js" */

export const title = () => "Fleet";

export async function load() {
  const [causes, { silences }] = await Promise.all([json("causes?perCause=1"), json("actions?limit=1")]);
  return { ...causes, silences };
}

/** A source that cannot be seen comes before any that can. @param {Json} source @param {Record<string, number>} counts */
function rank(source, counts) {
  const worst = VERDICTS.findIndex((verdict) => counts[verdict]);
  return source.state === "fresh" ? (worst < 0 ? VERDICTS.length : worst) : -1;
}

/** @param {Json} source @param {Record<string, number>} counts @param {Json[]} silences @param {Json} access */
function sourceRow({ name, state, error, heardAt }, counts, silences, access) {
  const isFresh = state === "fresh";
  const tallies = tally(counts, (verdict) => findingsAddress({ source: name, verdict }));
  const own = silences.filter((it) => namesSource(it, name));
  const heard = !isFresh && faint(heardAt ? ["last heard ", when(heardAt)] : "never heard");
  return [
    h("div.source", {},
      h("div.row", {}, h("h3", {}, h("a", { href: findingsAddress({ source: name }) }, name)), badge(state), own.length > 0 && badge(own.some(isOfWholeSources) ? "silenced" : "partly-silenced"), heard),
      h(isFresh ? "div.row" : "div.row.doubtful", {}, tallies.length > 0 ? [tallies, !isFresh && faint("may be out of date")] : faint(isFresh ? "Nothing to judge" : "Nothing is known")),
      h("div", {}, silenceButton(access, "Silence this source", `the source ${name}`, { match: { sources: [name] } }))),
    error && h("p.problem", {}, error),
    own.map((it) => keyed(it.id, h("div", {}, silenceRow(it, access)))),
  ];
}

/** @param {Json} data @param {Daemon} daemon */
function worst(data, daemon) {
  const [cause] = data.causes;
  if (!cause) return noFindings(data, daemon);
  const all = h("p", { "data-key": "all" }, h("a", { href: "#/findings" }, `See all findings (${counted(data.causes.length + data.more, "cause")})`));
  return card(["Worst now", heading(cause)], items(cause.findings, (/** @type {Json} */ it) => it.subject.id, (it) => row(it, daemon.sources)), all);
}

/** @param {Json} data @param {Daemon} daemon */
export function draw(data, daemon) {
  const { status, sources, access } = daemon;
  const counts = new Map(Object.entries(status.bySource));
  /** @param {Json} source */
  const countsOf = (source) => counts.get(source.name) ?? {};
  const ordered = sources.toSorted((a, b) => rank(a, countsOf(a)) - rank(b, countsOf(b)) || a.name.localeCompare(b.name));
  const rows = items(ordered, (it) => it.name, (it) => sourceRow(it, countsOf(it), data.silences, access));
  return [worst(data, daemon), keyed("sources", card(["Sources", faint("their subjects by worst verdict, symptoms included")], rows))];
}
