# The wedge plugin's rule for a pool, on the same normalized subject, giving the same finding.
# Settings come parsed, and times as milliseconds, so that OPA does no work that the plugin did at load.
package decision

pool := input.subject

counts := pool.counts

owed := min([counts.desired, object.get(counts, "granted", counts.desired)])

finding := {"verdict": "ok", "code": "scaled-to-zero", "message": "Scaled to zero."} if {
	counts.desired == 0
} else := {"verdict": "waiting", "code": "deleting", "message": "It is being deleted, so no node is expected."} if {
	"deleting" in pool.holds
} else := {"verdict": "waiting", "code": "paused", "message": "It is paused, so no progress is expected until it is resumed."} if {
	"paused" in pool.holds
} else := stalled if {
	pool.shortfall
} else := {"verdict": "ok", "code": "ready", "message": sprintf("%d of %d ready.", [counts.ready, counts.desired])} if {
	counts.ready >= counts.desired
}

deadlines(region) := object.get(input.settings.regions, region, input.settings)

limits := deadlines(pool.region)

stage := {"name": "launched", "advice": " Servers are not being created: look for the cause in the controller's events and log."} if {
	counts.launched < owed
} else := {"name": "registered", "advice": " The servers were granted, but not all of their Nodes have joined, and nothing in the objects says why."} if {
	counts.registered < owed
} else := {"name": "ready", "advice": " Read the conditions of the nodes that are not ready, or of the cluster if it has none."}

start := pool.shortfall.since

place := sprintf("at stage %s in %s: %d of %d %s", [stage.name, pool.region, counts[stage.name], owed, stage.name])

assumed := " The start is assumed from its creation time." if pool.shortfall.assumed

else := ""

stalled := {
	"verdict": "waiting",
	"code": concat("-", ["not", stage.name]),
	"message": sprintf("Waiting %s, within the %s that are normal.%s", [place, limits.warn.text, assumed]),
	"since": start,
	"recheck": start + limits.warn.millis,
} if {
	input.now - start < limits.warn.millis
} else := late("warn", "Slow", limits.warn, [start + limits.wedged.millis]) if {
	input.now - start < limits.wedged.millis
} else := late("wedged", "Stuck", limits.wedged, [])

late(verdict, word, limit, deadline) := {
	"verdict": verdict,
	"code": concat("-", ["not", stage.name]),
	"message": sprintf("%s %s, with no progress within %s.%s%s%s", [word, place, limit.text, assumed, stage.advice, elsewhere]),
	"since": start,
	"recheck": soonest(array.concat(deadline, [lapses | some lapses in delivering])),
	"evidence": [["counts", tally], ["provider says", pool.phase]],
	"actions": array.concat(["notify"], [verb | verdict == "wedged"; some verb in remedies]),
}

remedies := ["recycle"] if {
	counts.ready == 0
	counts.granted > 0
	"recycle" in pool.verbs
	count(pool.pastActions) == 0
} else := []

tally := concat(", ", [sprintf("%s %d", [name, counts[name]]) |
	some name in ["desired", "granted", "launched", "registered", "ready"]
	counts[name]
])

soonest(times) := min(times) if count(times) > 0

else := null

# Each other region that delivers, with the time at which it would no longer count.
delivering := {name: lapses |
	some name, totals in input.regions
	name != pool.region
	dormant := totals.lastJoined + input.settings.deliveredWithin
	lapses := min([dormant, object.get(totals, "stalledSince", dormant) + deadlines(name).warn.millis])
	input.now < lapses
}

elsewhere := sprintf(" Delivering now: %s.", [concat(", ", object.keys(delivering))]) if count(delivering) > 0

else := ""
