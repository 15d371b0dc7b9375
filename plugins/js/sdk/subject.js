/** @import { Attempt, Condition, Counts, Deletion, Disk, Fault, Kind, Moment } from "./model.js" */
/** @import { PastAction, Revision, Shortfall, Totals } from "./model.js" */
import * as host from "unwedge:policy/host@1.1.0";
import { walk } from "./walk.js";

/** The handles of the call under way. The collector would give them back far too late. @type {any[]} */
const owned = [];

/** @param {any} handle */
function own(handle) {
  owned.push(handle);
  return new Subject(handle);
}

export function releaseHandles() {
  for (const handle of owned.splice(0)) handle[Symbol.dispose ?? Symbol.for("dispose")]();
}

/** The contract's times are its only 64-bit numbers, but for the sums in totals. @param {any} value @returns {any} */
function dated(value) {
  if (typeof value === "bigint") return new Date(Number(value));
  if (Array.isArray(value)) return value.map(dated);
  if (typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, dated(item)]));
}

/** @param {any} sums @returns {Totals} */
function totals(sums) {
  return dated({ ...sums, owed: Number(sums.owed), ready: Number(sums.ready) });
}

/** The subjects of one kind within the policy's match, in order of id. @param {Kind} kind @returns {Subject[]} */
export function query(kind) {
  return host.query(kind).map(own);
}

/** One normalized thing, good for one call of `evaluate`. Each property asks the host, so keep what you need twice. */
export class Subject {
  #handle;

  /** @param {any} handle */
  constructor(handle) {
    this.#handle = handle;
  }

  /** For the SDK alone. @param {Subject} subject */
  static handleOf(subject) {
    return subject.#handle;
  }

  /** What belongs to it, of one kind, in order of id. @param {Kind} kind @returns {Subject[]} */
  children(kind) {
    return this.#handle.children(kind).map(own);
  }

  /** Subjects in another relation, such as `waiting`. @param {string} relation @returns {Subject[]} */
  linked(relation) {
    return this.#handle.linked(relation).map(own);
  }

  /** Follows its links to the deepest one that is missing, failing or held. `undefined` says that nothing is amiss. */
  walk() {
    return walk(this);
  }

  /** Why a fact such as `ready` is unknown, and how to supply it. @param {string} fact @returns {string | undefined} */
  gap(fact) {
    return this.#handle.gap(fact);
  }

  /** Whether a verb was found not to help it, at `since` or later. @param {string} verb @param {Date} since */
  triedInVain(verb, since) {
    return this.pastActions.some((it) => it.verb === verb && it.outcome === "did-not-help" && it.ended >= since);
  }

  /** `provider/source/kind/[namespace/]name`. @returns {string} */
  get id() {
    return this.#handle.id();
  }

  /** The kind of its Kubernetes object, such as `AWSMachine`. @returns {string | undefined} */
  get objectKind() {
    return this.#handle.objectKind();
  }

  /** The UID of its object. @returns {string | undefined} */
  get uid() {
    return this.#handle.uid();
  }

  /** The adapter that made it, such as `rackspace-spot`. @returns {string} */
  get provider() {
    return this.#handle.provider();
  }

  /** `cluster`, `pool`, `machine`, `node`, `prerequisite` or `workload`. @returns {string} */
  get kind() {
    return this.#handle.kind();
  }

  /** The object's own name. @returns {string} */
  get name() {
    return this.#handle.name();
  }

  /** The name of the source that it is from. @returns {string} */
  get source() {
    return this.#handle.source();
  }

  /**
   * Its own object, cut down to the paths that the policy has declared. `undefined` is unknown, and not empty.
   * @returns {Record<string, any> | undefined}
   */
  get object() {
    const json = this.#handle.object();
    return json === undefined ? undefined : JSON.parse(json);
  }

  /** The object's namespace. @returns {string | undefined} */
  get namespace() {
    return this.#handle.namespace();
  }

  /** The name of the cluster that it is, or is part of. @returns {string | undefined} */
  get cluster() {
    return this.#handle.cluster();
  }

  /** The provider's region, in lower case. @returns {string | undefined} */
  get region() {
    return this.#handle.region();
  }

  /** Whether it is known to have had a ready node at some time. @returns {boolean} */
  get hasServed() {
    return this.#handle.hasServed();
  }

  /** The vendor's phase: a claim, not evidence. @returns {string | undefined} */
  get phase() {
    return this.#handle.phase();
  }

  /** Reasons to leave it alone, its parents' included: `paused`, `rollout`, `deleting`, `control-plane-down`. @returns {string[]} */
  get holds() {
    return this.#handle.holds();
  }

  /** The changes that its adapter has steps for, such as `replace`. @returns {string[]} */
  get verbs() {
    return this.#handle.verbs();
  }

  /** The provider's flavor, server class or instance type. @returns {string | undefined} */
  get machineType() {
    return this.#handle.machineType();
  }

  /** Availability zones. @returns {string[]} */
  get zones() {
    return this.#handle.zones();
  }

  /** The operating system or its image. @returns {string | undefined} */
  get image() {
    return this.#handle.image();
  }

  /** The bid for one machine and hour. @returns {number | undefined} */
  get bidPrice() {
    return this.#handle.bidPrice();
  }

  /** What one machine and hour costs now. @returns {number | undefined} */
  get marketPrice() {
    return this.#handle.marketPrice();
  }

  /** What a prerequisite is for, such as `bootstrap-secret`. @returns {string | undefined} */
  get role() {
    return this.#handle.role();
  }

  /** False for a prerequisite that a listing shows to be missing; undefined where nothing was listed. @returns {boolean | undefined} */
  get exists() {
    return this.#handle.exists();
  }

  /** All labels. @returns {Record<string, string | undefined>} */
  get labels() {
    return Object.fromEntries(this.#handle.labels());
  }

  /** The open facts that an adapter adds. @returns {Record<string, string | undefined>} */
  get attributes() {
    return Object.fromEntries(this.#handle.attributes());
  }

  /** Versions by component, such as `kubernetes`. @returns {Record<string, string | undefined>} */
  get versions() {
    return Object.fromEntries(this.#handle.versions());
  }

  /** CIDRs by role: `pods`, `services`. @returns {Record<string, string | undefined>} */
  get networks() {
    return Object.fromEntries(this.#handle.networks());
  }

  /** When its object was created. @returns {Date | undefined} */
  get created() {
    return dated(this.#handle.created());
  }

  /** Set while its own object is being deleted. @returns {Deletion | undefined} */
  get deletion() {
    return dated(this.#handle.deletion());
  }

  /** When its own controller's timeout for what it lacks ends. @returns {Date | undefined} */
  get expectedBy() {
    return dated(this.#handle.expectedBy());
  }

  /** When a prerequisite stops working. @returns {Date | undefined} */
  get expires() {
    return dated(this.#handle.expires());
  }

  /** Since when a prerequisite's wanted revision has been wanted. @returns {Moment | undefined} */
  get wantedSince() {
    return dated(this.#handle.wantedSince());
  }

  /** Members at each stage. @returns {Counts} */
  get counts() {
    const counts = this.#handle.counts();
    const owed = counts.desired && Math.min(counts.desired, counts.granted ?? Infinity);
    return { ...counts, owed };
  }

  /** Set while it is known to lack something that it is owed. @returns {Shortfall | undefined} */
  get shortfall() {
    return dated(this.#handle.shortfall());
  }

  /** The object's conditions. @returns {Condition[]} */
  get conditions() {
    return dated(this.#handle.conditions());
  }

  /** Errors, oldest first. @returns {Fault[]} */
  get faults() {
    const details = this.#handle.faultDetails();
    return dated(this.#handle.faults().map((/** @type {any} */ it, /** @type {number} */ at) => ({ ...it, ...details[at] })));
  }

  /** The failed attempts on its lineage since the last success, oldest first. @returns {Attempt[]} */
  get attempts() {
    const details = this.#handle.attemptDetails();
    /** @param {any} it @param {number} at */
    const detailed = (it, at) => ({ ...it, fault: it.fault && { ...it.fault, ...details[at] } });
    return dated(this.#handle.attempts().map(detailed));
  }

  /** The recent actions on it and on its predecessors, oldest first. @returns {PastAction[]} */
  get pastActions() {
    return dated(this.#handle.pastActions());
  }

  /** Root and data disks. @returns {Disk[]} */
  get disks() {
    return this.#handle.disks();
  }

  /** What a prerequisite should be built from, beside what it was built from. @returns {Revision[]} */
  get revisions() {
    return this.#handle.revisions();
  }

  /** What it belongs to. @returns {Subject | undefined} */
  get parent() {
    const handle = this.#handle.parent();
    return handle && own(handle);
  }

  /** Totals over it and the others of its kind under the same parent. @returns {Totals | undefined} */
  get siblings() {
    const sums = this.#handle.siblings();
    return sums && totals(sums);
  }

  /** Totals over its provider's pools in each region. @returns {Record<string, Totals | undefined>} */
  get regions() {
    /** @type {[string, any][]} */
    const regions = this.#handle.regions();
    return Object.fromEntries(regions.map(([name, sums]) => [name, totals(sums)]));
  }
}
