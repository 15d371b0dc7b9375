// The banners above every view. An alarm says that what is shown is out of date, and stays in view as the page scrolls.

import { counted, h } from "./dom.js";
import { byWhom } from "./people.js";
import { length } from "./time.js";

/** @import { Json } from "./api.js" */
/** @import { Child } from "./dom.js" */

/** An alarm must leave room for the page on a phone, however many sources are lost. */
const SOURCES_NAMED = 3;

/** @param {string} tone @param {string} head @param {...Child} rest */
export const notice = (tone, head, ...rest) => h(`p.notice.${tone}`, { "data-key": head }, h("strong", {}, head), " ", rest);

/** @param {string | undefined} failure There is none while a request hangs. @param {number | undefined} age In seconds, if anything is shown. */
export function lostDaemon(failure, age) {
  // A screen reader is not to read the age out each second.
  const shown = age !== undefined && ["What is shown is ", h("b", { "aria-live": "off" }, length(age)), " old. "];
  return notice("bad", failure ? "Lost the daemon." : "Waiting for the daemon.", failure && `${failure} `, shown, "This page keeps trying.");
}

/** @param {Json[]} sources */
export function lostSources(sources) {
  const lost = sources.filter((it) => it.state !== "fresh").map((it) => it.name);
  const rest = lost.length > SOURCES_NAMED ? ` and ${lost.length - SOURCES_NAMED} more` : "";
  const head = `Not up to date: ${lost.slice(0, SOURCES_NAMED).join(", ")}${rest}.`;
  return lost.length > 0 && notice("bad", head, "What cannot be listed is unknown. ", h("a", { href: "#/system" }, "See why"));
}

/** @param {Json} status */
export const notices = ({ demo, ready, errors, unrouted, actions: { pauses } }) => [
  demo && notice("calm", "This is a simulation.", h("span.wide", {}, "The providers are made up, and at first a second is a minute. The engine, the policies and the guard are real.")),
  !ready && notice("care", "Not ready.", "A source or a shard has not answered, or the store cannot be written. What is shown may be a part."),
  errors.length > 0 && notice("bad", "The daemon needs attention.", h("a", { href: "#/system" }, `See ${counted(errors.length, "error")}`)),
  unrouted > 0 && notice("care", `No sink takes ${counted(unrouted, "alert")}.`, "Their findings are marked “nobody is told”."),
  pauses.length > 0 && notice("care", "All actions are paused", pauses.map(byWhom).join("; ")),
];
