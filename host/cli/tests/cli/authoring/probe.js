// Gives every fact as JSON, in the host's own shape, or misbehaves as its settings say.

import { SettingError, Subject, declare, fail, inForce, isLinting, policy, query, setting } from "./.unwedge/sdk/unwedge.js";

function plain(_key, value) {
    return value instanceof Subject ? value.name : value;
}

function explode(nothing) {
  return nothing.length; // FAILS HERE
}

const each = (names, read) => Object.fromEntries(names.map((name) => [name, read(name)]));

export default policy({
  name: "probe",
  version: "0.1.0",
  verbs: ["nudge", "suggest"],
  paths: ["metadata.name"],
  lints: true,
  settings: {
    how: setting.string({ default: "read" }),
    byRegion: setting.map(setting.object({ after: setting.duration() }), { default: {} }),
  },

  validate({ how }) {
    if (how === "refuse") throw new SettingError("how", "is refused", "choose another");
    declare(["spec", how === "forbidden" ? "userData" : "desired"], "how");
  },

  evaluate(subject, now, { how, byRegion }) {
    if (how === "fail") explode(undefined);
    if (how === "give-up") fail("It cannot be judged.");
    if (isLinting()) return { verdict: "warn", code: "linted", message: "It was never applied." };
    while (how === "loop");
    if (how === "query") return { verdict: "ok", code: "counted", message: String(query("pool").length) };
    if (how === "walk") {
      const cause = subject.walk();
      const message = cause?.fault?.summary ?? cause?.blocker?.about ?? "";
      return cause && { verdict: "ok", code: cause.trouble, message, firstMove: "Look.", causedBy: { path: cause.path, key: "key", note: "note" } };
    }
    console.log("probing", subject.name);
    inForce("how", how);
    const getters = Object.entries(Object.getOwnPropertyDescriptors(Subject.prototype)).filter(([, it]) => it.get);
    const facts = each(
      getters.map(([name]) => name),
      (name) => subject[name],
    );
    delete facts.counts.owed;
    facts.children = each(["pool", "machine", "node", "prerequisite"], (kind) => subject.children(kind));
    facts.linked = each(["waiting", "backing", "needs"], (name) => subject.linked(name));
    facts.gaps = each(["desired", "ready", "pools", "spec", "exists", "waiting"], (name) => subject.gap(name));
    return {
      verdict: "warn",
      code: "read",
      message: "Read.",
      since: now,
      role: "cause",
      recheck: byRegion.size ? new Date(+now + byRegion.get("eu").after) : undefined,
      evidence: { facts: JSON.stringify(facts, plain) },
      actions: [
        { verb: "nudge", target: subject.parent },
        { suggest: "spec.on", from: false, to: true },
      ],
    };
  },
});
