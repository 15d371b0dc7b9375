// Who did something, and whether their name was proven.

/** @import { Json } from "./api.js" */

/** @type {Record<string, string>} */
const PROOFS = { token: "their token", kubernetes: "Kubernetes" };

/** @param {Json} attribution */
export const author = ({ by, provenBy }) => (provenBy ? `${by} (proven by ${PROOFS[provenBy] ?? provenBy})` : by);

/** @param {Json} attribution */
export const byWhom = (attribution) => `by ${author(attribution)}${attribution.reason ? `: ${attribution.reason}` : ""}`;
