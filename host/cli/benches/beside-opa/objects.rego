# The verdict on each Spot pool, from the raw objects. It does less than `unwedge check`, which favours OPA.
package objects

now := time.parse_rfc3339_ns("2026-08-22T02:30:00Z")

minute := 60000000000

ready_nodes := {[node.metadata.labels["nodepool.ngpc.rxt.io/name"], node.metadata.name] |
	some node in input.items
	node.kind == "Node"
	some condition in node.status.conditions
	condition.type == "Ready"
	condition.status == "True"
}

verdicts := {pool.metadata.name: verdict(pool, count({name | ready_nodes[[pool.metadata.name, name]]})) |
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
