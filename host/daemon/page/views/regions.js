// Which regions deliver nodes.

import { findingsAddress } from "../address.js";
import { json } from "../api.js";
import { badge, card, faint, h, table } from "../dom.js";
import { length, when } from "../time.js";

/** @import { Json } from "../api.js" */

/** The best comes first, since a reader is looking for somewhere to go. */
const STANDINGS = ["delivering", "waiting", "no-pools", "unknown", "partly-short", "not-delivering"];

export const title = () => "Regions";

export const load = () => json("regions");

/** It goes by the pools as they are now. A node that came earlier says little about the next one. @param {Json} region */
function standing({ pools, short, ready, unknown }) {
  if (short > 0) return short < pools ? "partly-short" : "not-delivering";
  if (ready > 0) return "delivering";
  if (pools > 0) return "waiting";
  return unknown > 0 ? "unknown" : "no-pools";
}

/** @param {Json} region */
const shortShare = ({ pools, short }) => (pools > 0 ? short / pools : 0);

/** @param {Json} region */
function shortage(region) {
  const { pools, short, stuck, ready, unknown } = region;
  if (pools === 0) return faint(unknown > 0 ? `${unknown} unknown` : "No pool is owed a node");
  const filled = h("span", {});
  filled.style.width = `${100 * shortShare(region)}%`;
  const parts = [`${stuck} stuck`, `${ready} ready`, unknown > 0 && `${unknown} more unknown`].filter(Boolean);
  return [`${short} of ${pools} (${Math.round(100 * shortShare(region))}%) `, faint(parts.join(", ")), h("span.meter.bad", {}, filled)];
}

/** @param {Json} it */
function cells(it) {
  const { provider, region, firstNodes, lastJoined, medianSecondsToFirstNode: median } = it;
  return [
    [h("a", { href: findingsAddress({ provider, region }) }, region), h("div", {}, faint(provider))],
    badge(standing(it)),
    shortage(it),
    median === null ? faint("None was seen to arrive") : [length(median), faint(firstNodes > 1 && `, the median of ${firstNodes}`, it.short > 0 && ", for pools that got one")],
    lastJoined ? when(lastJoined) : faint("Not known"),
  ];
}

/** @param {{ regions: Json[] }} data */
export function draw({ regions }) {
  if (regions.length === 0) return card("No pool has a region yet", h("p", {}, "A region appears here once a pool in it is owed a node."));
  const ordered = regions.toSorted((a, b) => STANDINGS.indexOf(standing(a)) - STANDINGS.indexOf(standing(b)) || shortShare(a) - shortShare(b));
  const heads = ["Region", "Now", "Pools short of nodes", "Time to first node", "Last node joined"];
  return card(["Which regions deliver", faint("best first; times to first node are from the last 24 hours")], table(heads, ordered, (it) => `${it.provider} ${it.region}`, cells));
}
