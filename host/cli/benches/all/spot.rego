# The verdict on each Spot pool, from the raw objects. It does less than unwedge, which favours OPA.
package fleet

now := time.parse_rfc3339_ns("2026-08-22T02:30:00Z")

minute := 60000000000

joined := {[node.metadata.labels["nodepool.ngpc.rxt.io/name"], node.metadata.name] |
	some node in input.items
	node.kind == "Node"
	some condition in node.status.conditions
	condition.type == "Ready"
	condition.status == "True"
}

# OPA indexes the inner comprehension, so this is one pass and not one for each pool.
ready_in := {pool: count(names) |
	pool := joined[_][0]
	names := [pair[1] | pair := joined[_]; pool = pair[0]]
}

verdicts := {pool.metadata.name: verdict(pool, object.get(ready_in, pool.metadata.name, 0)) |
	some pool in input.items
	pool.kind == "SpotNodePool"
}

age(pool) := now - time.parse_rfc3339_ns(pool.metadata.creationTimestamp)

verdict(pool, ready) := "ok" if {
	ready >= pool.spec.desired
} else := "waiting" if {
	ready >= pool.status.wonCount
} else := "waiting" if {
	age(pool) < 25 * minute
} else := "warn" if {
	ready > 0
} else := "warn" if {
	age(pool) < 45 * minute
} else := "wedged"
