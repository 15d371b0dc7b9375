// Signing in and out. A token is kept only once the daemon has known it, so a bad one never replaces a good one.

import { Refused, Unreachable, hasToken, json, keepToken, takesTokens } from "./api.js";
import { ask } from "./dialog.js";
import { sentence } from "./dom.js";
import { patch } from "./patch.js";

/** @import { Json } from "./api.js" */

/** @type {string | undefined} The token of a link, until the daemon has been asked about it. */
let offered;
/** @type {string | undefined} */
let linkProblem;

/** @param {string} typed @returns {Promise<string | undefined>} Why it was not kept. */
async function tryToken(typed) {
  if (!(await takesTokens())) return "The token would cross the network in the clear, so it was not sent. Set `api.tls` in the daemon's config.";
  const token = typed.trim().replace(/[^ -~]/g, "");
  if (!token || !(await json("access", { token })).isKnown) return "That is not one of this daemon's tokens.";
  keepToken(token);
  linkProblem = undefined;
  return undefined;
}

/** `unwedge demo` prints an address with a token. A fragment is never sent to a server. */
export function takeTokenFromAddress() {
  linkProblem = undefined;
  if (!location.hash.startsWith("#token=")) return;
  offered = location.hash.slice("#token=".length);
  history.replaceState(null, "", "#/");
}

/** What this tab may do. @returns {Promise<Json>} */
export async function loadAccess() {
  if (offered !== undefined) {
    linkProblem = await tryToken(offered);
    offered = undefined;
  }
  return json("access");
}

/** @param {Json} access @returns {string | false} */
export function tokenProblem(access) {
  if (linkProblem) return `The link's token was refused. ${linkProblem}${access.isKnown ? " You are still signed in as before." : ""}`;
  return hasToken() && !access.isKnown && "The daemon no longer knows your token. Sign in again.";
}

/** @param {unknown} error */
function failure(error) {
  if (error instanceof Refused || error instanceof Unreachable) return `${sentence(error.message)} The token could not be checked.`;
  throw error;
}

function signIn() {
  const input = { name: "token", type: "password", required: "", autocomplete: "off" };
  const fields = [{ label: "Your token, or else the one in the file `token` in the state folder", input }];
  ask({ title: "Sign in", verb: "Sign in", fields, act: ({ token = "" }) => tryToken(token).catch(failure) });
}

function signOut() {
  keepToken("");
  linkProblem = undefined;
  dispatchEvent(new Event("changed"));
}

/** @param {Json} access */
export function drawAccount({ isKnown, name, role, mayChange, mayApprove }) {
  const button = /** @type {HTMLElement} */ (document.getElementById("account"));
  const who = name ? `${name}${role ? `, ${role}` : ""}` : !mayChange && !mayApprove && "Read-only";
  const isSignedIn = isKnown && hasToken();
  patch("account", isSignedIn ? (who ? `${who}: sign out` : "Sign out") : "Sign in");
  button.onclick = isSignedIn ? signOut : signIn;
  button.hidden = false;
}
