// Times in words. They go by the daemon's clock, since this machine's may differ, and exact ones are in UTC.

import { h } from "./dom.js";

let now = Date.now();

/** @param {string} daemonsTime */
export function setNow(daemonsTime) {
  now = Date.parse(daemonsTime);
}

/** @param {number} seconds */
export function length(seconds) {
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes < 1) return `${Math.floor(seconds)}s`;
  if (minutes < 120) return `${minutes}m`;
  return hours < 48 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

/** It has the date unless that is today's. @param {number} milliseconds */
export function exact(milliseconds) {
  const [day, clock = ""] = new Date(milliseconds).toISOString().split("T");
  return `${new Date(now).toISOString().startsWith(`${day}T`) ? "" : `${day} `}${clock.slice(0, 8)} UTC`;
}

/** How long ago, and exactly when. @param {string} at */
export function when(at) {
  const seconds = (now - Date.parse(at)) / 1000;
  const words = seconds <= -60 ? `in ${length(-seconds)}` : seconds < -5 ? "in under a minute" : seconds < 60 ? "just now" : `${length(seconds)} ago`;
  return h("time", { datetime: at }, h("span", {}, words), " ", h("span.faint", {}, `(${exact(Date.parse(at))})`));
}
