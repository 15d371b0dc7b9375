// Names a subject, and says where it is, so that two of one name cannot be confused.

import { faint, h, verbatim } from "./dom.js";

/** @import { Json } from "./api.js" */

/** @param {string} id */
export const addressOf = (id) => `#/subject/${encodeURIComponent(id)}`;

/** @param {Json} subject */
export const link = ({ id, kind, name }) => h("a", { href: addressOf(id), "data-key": id }, `${kind} ${name}`);

/** A ledger line of an earlier release has the source only in its id. @param {Json} subject @returns {string} */
export const sourceOf = ({ source, id }) => source || id.split("/")[1];

/** @param {Json} subject */
export function placeInWords(subject) {
  const { kind, name, cluster, namespace, region } = subject;
  const source = sourceOf(subject);
  const isClusterSaid = cluster === source || (kind === "cluster" && cluster === name);
  return [`source ${source}`, cluster && !isClusterSaid && `cluster ${cluster}`, namespace && `namespace ${namespace}`, region].filter(Boolean).join(" · ");
}

/** @param {Json} subject */
export const place = (subject) => faint(verbatim(placeInWords(subject)));
