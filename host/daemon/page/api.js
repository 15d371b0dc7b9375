// The daemon's public API. The token stays in this tab, and is sent as a header, so no other site can use it.

/** @typedef {any} Json As /openapi.json describes it. */

const KEY = "unwedge-token";

export class Refused extends Error {}

/** @param {string} token */
export function keepToken(token) {
  sessionStorage.setItem(KEY, token.trim().replace(/[^ -~]/g, ""));
}

export function hasToken() {
  return Boolean(sessionStorage.getItem(KEY));
}

/** @type {boolean | undefined} */
let isEncrypted;

/** Asked with no token, so that none is sent where it could be read on its way. @returns {Promise<boolean>} */
export async function takesTokens() {
  isEncrypted ??= (await (await fetch("v1/access", { signal: AbortSignal.timeout(15000) })).json()).takesTokens;
  return Boolean(isEncrypted);
}

/** @param {string} path @param {Json} [body] @returns {Promise<string>} */
export async function text(path, body) {
  const headers = new Headers(hasToken() && (await takesTokens()) ? { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` } : {});
  const change = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`v1/${path}`, { headers, signal: AbortSignal.timeout(15000), ...change });
  if (!response.ok) {
    const { error } = await response.json();
    throw new Refused(error);
  }
  return response.text();
}

/** @param {string} path @param {Json} [body] @returns {Promise<Json>} */
export async function json(path, body) {
  return JSON.parse(await text(path, body));
}
