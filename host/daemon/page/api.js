// The daemon's public API. The token stays in this tab, and is sent as a header, so no other site can use it.

/** @typedef {any} Json As /openapi.json describes it. */
/** @typedef {{ method?: string, body?: Json, token?: string }} Options */

const KEY = "unwedge-token";
const TIMEOUT = 15000;

/** The daemon has answered with an error. */
export class Refused extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** No answer came, or one that is not the daemon's, such as a proxy's error page. */
export class Unreachable extends Error {}

/** @param {string} token */
export const keepToken = (token) => sessionStorage.setItem(KEY, token);

export const hasToken = () => Boolean(sessionStorage.getItem(KEY));

/** @param {string} answer @returns {Json} */
export function parse(answer) {
  try {
    return JSON.parse(answer);
  } catch (cause) {
    throw new Unreachable("Something other than the daemon answered.", { cause });
  }
}

/** @param {string} path @param {RequestInit} request */
async function send(path, request) {
  let response, answer;
  try {
    response = await fetch(`v1/${path}`, { ...request, signal: AbortSignal.timeout(TIMEOUT) });
    answer = await response.text();
  } catch (cause) {
    throw new Unreachable("The daemon does not answer.", { cause });
  }
  if (response.ok) return answer;
  const error = parse(answer)?.error;
  throw typeof error === "string" ? new Refused(response.status, error) : new Unreachable("Something other than the daemon answered.");
}

/** @type {boolean | undefined} */
let isEncrypted;

/** Asked with no token, so that none is sent where it could be read on its way. @returns {Promise<boolean>} */
export async function takesTokens() {
  isEncrypted ??= parse(await send("access", {})).takesTokens;
  return Boolean(isEncrypted);
}

/** @param {string} path @param {Options} [options] */
export async function text(path, { method = "GET", body, token = sessionStorage.getItem(KEY) ?? "" } = {}) {
  const headers = new Headers(token && (await takesTokens()) ? { Authorization: `Bearer ${token}` } : {});
  return send(path, { method, headers, body: body && JSON.stringify(body) });
}

/** @param {string} path @param {Options} [options] @returns {Promise<Json>} */
export const json = async (path, options) => parse(await text(path, options));
