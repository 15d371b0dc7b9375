// The values that a subject's facts come in. `undefined` is unknown, which is never zero.

export type Kind = "cluster" | "pool" | "machine" | "node" | "prerequisite" | "workload";

export type Verdict = "ok" | "waiting" | "unknown" | "warn" | "wedged" | "reject";

/** A time, with where it came from. */
export type Moment = { at: Date; basis: "reported" | "observed" | "assumed" };

/** Members at each stage. `owed` is what was granted, up to what is desired. */
export type Counts = Partial<Record<"desired" | "granted" | "owed" | "launched" | "registered" | "ready", number>>;

/** The clock of a subject that lacks something it is owed. */
export type Shortfall = { since?: Moment; progressed?: Date; watched?: Date };

/** A condition in an object's status. */
export type Condition = { name: string; status?: boolean; reason: string; message: string; since?: Date };

/** An error that a provider or controller reported. */
export type Fault = {
  class: string;
  code?: string;
  message: string;
  at?: Date;
  current: boolean;
  /** The part of its message that matters, on one line and short enough for a headline. */
  summary: string;
  /** When it was last given, for one that comes from an Event and so may have passed. */
  repeated?: Date;
  known?: KnownError;
};

/** What a catalog says about an error. `transient` is whether waiting can cure it. */
export type KnownError = { entry: string; phrase?: string; cause: string; firstMove: string; transient: boolean; runbook?: string };

/** A predecessor, or a machine of a pool, that was deleted before it ever had a ready node. */
export type Attempt = { began: Date; ended: Date; fault?: Fault };

/** A subject's own deletion. A blocker is a `finalizer`, `hook`, `pod`, `disruption-budget`, `volume` or `other`. */
export type Deletion = { since?: Moment; blockers: { kind: string; about: string }[] };

/** A plan that has ended as `helped`, `did-not-help` or `failed`. */
export type PastAction = { verb: string; began: Date; ended: Date; outcome: string };

/** A disk of a machine or its template. `field` is the path to suggest a change of. */
export type Disk = { role: string; class?: string; size?: number; field: string; defaulted: boolean };

/** One respect in which a prerequisite can be out of date. */
export type Revision = { aspect: string; wanted?: string; actual?: string };

/** Sums over a group of subjects. */
export type Totals = Record<"subjects" | "short" | "owed" | "ready", number> & {
  lastJoined?: Date;
  stalledSince?: Date;
};
