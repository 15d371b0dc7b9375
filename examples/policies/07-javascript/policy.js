// A policy in JavaScript, whose settings carry their types into `evaluate`: what a cluster's bids could cost.

import { inForce, policy, setting } from "./.unwedge/sdk/unwedge.js";

export default policy({
  name: "hourly-budget",
  version: "0.1.0",
  summary: "Warns about a cluster whose bids could cost more than its budget.",
  kinds: ["cluster"],
  verbs: ["notify"],
  settings: {
    perHour: setting.number({ minimum: 0, description: "The most that a cluster's pools may bid in all." }),
    clusters: setting.map(setting.number({ minimum: 0 }), { default: {}, description: "Other budgets, by name." }),
  },

  evaluate(cluster, _now, { perHour, clusters }) {
    const budget = clusters.get(cluster.name) ?? perHour;
    inForce("perHour", budget);
    let total = 0;
    for (const { name, bidPrice, counts } of cluster.children("pool")) {
      if (bidPrice === undefined) continue;
      if (counts.desired === undefined) {
        return { verdict: "unknown", code: "no-size", message: `The size of ${name} is unknown. Supply its spec.` };
      }
      total += bidPrice * counts.desired;
    }
    if (total <= budget) return { verdict: "ok", code: "within", message: "Its bids are within its budget." };
    const message = `Its bids could cost more than ${budget} an hour. Lower a bid or a size.`;
    return { verdict: "warn", code: "over-budget", message, evidence: { bids: total.toFixed(2) }, actions: ["notify"] };
  },
});
