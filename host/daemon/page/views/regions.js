import { json } from "../api.js";
import { card, faint, h, length, table } from "../dom.js";

/** @import { Json } from "../api.js" */

export const title = () => "Regions";

export const load = () => json("regions");

/** @param {string} tone @param {number} share */
function meter(tone, share) {
  const filled = h("span", {});
  filled.style.width = `${100 * share}%`;
  return h(`span.meter.${tone}`, {}, filled);
}

/** @param {{ regions: Json[] }} data */
export function draw({ regions }) {
  if (regions.length === 0) return card("No pool has a region yet", h("p", {}, "A region appears here once a pool in it is owed a node."));
  const slowest = Math.max(1, ...regions.map((it) => it.medianSecondsToFirstNode ?? 0));
  const rows = regions.toSorted((a, b) => b.stuckShare - a.stuckShare).map(({ provider, region, pools, stuck, unknown, stuckShare, firstNodes, medianSecondsToFirstNode: median }) => [
    [h("a", { href: `#/?${new URLSearchParams({ provider, region })}`, "data-key": `${provider} ${region}` }, region), h("div", {}, faint(provider))],
    [stuckShare === null ? "Unknown" : `${stuck} of ${pools} (${Math.round(100 * stuckShare)}%)`, unknown > 0 && faint(`, and ${unknown} unknown`), stuckShare !== null && meter("bad", stuckShare)],
    median === null ? faint("None was seen to arrive") : [length(median), faint(firstNodes > 1 && `, the median of ${firstNodes}`), meter("calm", median / slowest)],
  ]);
  return card(["Which regions deliver", faint("times are from the last 24 hours")], table(["Region", "Stuck pools", "Time to first node"], rows));
}
