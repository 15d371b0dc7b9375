// A starting point: change the rule, and then its tests.

import { policy, setting } from "./.unwedge/sdk/unwedge.js";

export default policy({
  name: "my-policy",
  version: "0.1.0",
  summary: "Warns about a pool that has lacked nodes for too long.",
  kinds: ["pool"],
  verbs: ["notify"],
  settings: {
    after: setting.duration({ default: "10m", description: "How long a pool may lack nodes." }),
  },

  evaluate(pool, now, { after }) {
    const { counts, shortfall } = pool;
    // Unknown is never zero.
    if (counts.ready === undefined) {
      return { verdict: "unknown", code: "not-observed", message: pool.gap("ready") ?? "Its ready count is unknown." };
    }
    if (!shortfall) {
      return { verdict: "ok", code: "full", message: "It has all that it is owed." };
    }
    const since = shortfall.since;
    if (!since) {
      return {
        verdict: "waiting",
        code: "short",
        message: "It lacks nodes, and one snapshot cannot tell for how long.",
      };
    }
    const due = new Date(since.at.getTime() + after);
    if (now < due) {
      return {
        verdict: "waiting",
        code: "short",
        message: "It lacks nodes, and is still in time.",
        since,
        recheck: due,
      };
    }
    const message = "It has lacked nodes for too long. Look at its machines.";
    return { verdict: "warn", code: "slow", message, since, evidence: { ready: counts.ready }, actions: ["notify"] };
  },
});
