// The walk from a subject down to the deepest link that is missing, failing or held.

/** @import { Fault, Kind } from "./model.js" */
/** @import { Subject } from "./subject.js" */

/**
 * @typedef {object} Cause Where a walk ended.
 * @property {"missing" | "failing" | "held" | "pending"} trouble `pending` only points to where things stopped.
 * @property {Subject[]} path The subjects below the one that the walk began at. The trouble is with the last, or else with that one.
 * @property {Fault} [fault]
 * @property {{ kind: string, about: string }} [blocker]
 */

// Machines that are stuck together are mostly stuck alike, so a few stand for all.
const MOST_CHILDREN = 5;
const MOST_VISITS = 100;
/** The kinds of blocker, the most telling first, each with its rank. @type {Record<string, number | undefined>} */
const BLOCKERS = { "disruption-budget": 4, pod: 3, volume: 3, hook: 3, other: 2, finalizer: 2 };
/** @type {Record<string, Kind[] | undefined>} */
const MEMBERS = { pool: ["machine", "node"], machine: ["node"] };

/** The first of those that score highest. @template T @param {T[]} all @param {(it: T) => number} score @returns {T | undefined} */
const best = (all, score) => all.reduce((/** @type {T | undefined} */ kept, it) => (kept && score(kept) >= score(it) ? kept : it), undefined);

/** @param {Subject} subject @param {Kind[]} kinds @param {(it: Subject) => unknown} isWanted */
function children(subject, kinds, isWanted) {
  return kinds.flatMap((kind) => {
    const found = [];
    for (const it of subject.children(kind)) if (found.length < MOST_CHILDREN && isWanted(it)) found.push(it);
    return found;
  });
}

/** What it needs and, while it is short, its members that are. A cluster's workers are no cause of its trouble. @param {Subject} subject */
function needed(subject) {
  const kinds = (subject.shortfall && MEMBERS[subject.kind]) ?? [];
  const lacking = children(subject, kinds, (it) => it.shortfall && !it.holds.some((hold) => hold === "paused" || hold === "deleting"));
  return [...subject.linked("needs"), ...lacking];
}

/** What its deletion waits for. @param {Subject} subject */
function awaited(subject) {
  const leaving = children(subject, subject.kind === "prerequisite" ? [] : ["pool", "machine", "node"], (it) => it.deletion);
  return [...subject.linked("blocked-by"), ...leaving, ...subject.linked("needs").filter((it) => it.deletion)];
}

/** @param {Subject} subject @param {boolean} isDeleting @returns {Cause[]} */
function troubles(subject, isDeleting) {
  const isLink = subject.kind === "prerequisite";
  if (isLink && !isDeleting && subject.exists === false) return [{ trouble: "missing", path: [] }];
  /** @type {Cause[]} */
  const found = isLink && subject.holds.includes("paused") ? [{ trouble: "held", path: [], blocker: { kind: "paused", about: "" } }] : [];
  // Why a machine never worked has no bearing on why it does not go.
  for (const fault of isLink || !isDeleting ? subject.faults.filter((it) => it.current) : []) {
    // A controller's word that its machines keep failing does not say why they do.
    found.push({ trouble: ["pending", "launches-failing"].includes(fault.class) ? "pending" : "failing", path: [], fault });
  }
  const blockers = ((isLink || isDeleting) && subject.deletion?.blockers) || [];
  const blocker = best(blockers, (it) => -Object.keys(BLOCKERS).indexOf(it.kind in BLOCKERS ? it.kind : "other"));
  if (blocker) found.push({ trouble: "held", path: [], blocker });
  return found.length === 0 && !isLink && !isDeleting && subject.shortfall ? [{ trouble: "pending", path: [] }] : found;
}

/** For a subject that is being deleted, it follows what the deletion waits for. @param {Subject} start @returns {Cause | undefined} */
export function walk(start) {
  const [isDeleting, visited] = [Boolean(start.deletion), new Set([start.id])];
  /** @param {Cause} cause */
  const rank = ({ trouble, fault, blocker }) => {
    if (trouble === "missing") return 5;
    if (blocker) return BLOCKERS[blocker.kind] ?? 2;
    if (trouble === "failing") return fault?.known && (isDeleting || !fault.known.transient) ? 4 : 3;
    return fault ? 1 : 0;
  };
  /** @param {Cause} cause */
  const score = (cause) => 2 * rank(cause) + (cause.fault?.known ? 1 : 0);
  /** @param {Subject} subject @returns {Cause | undefined} */
  const visit = (subject) => {
    const found = [];
    for (const link of isDeleting ? awaited(subject) : needed(subject)) {
      if (visited.has(link.id) || visited.size >= MOST_VISITS) continue;
      visited.add(link.id);
      const cause = visit(link);
      if (cause) found.push({ ...cause, path: [link, ...cause.path] });
    }
    const [deeper, own] = [best(found, score), best(troubles(subject, isDeleting), score)];
    // An owner repeats what its links say, so between equals the deeper one is the source.
    return deeper && (!own || rank(own) <= rank(deeper)) ? deeper : own;
  };
  return visit(start);
}
