# The verdict on each Machine or NodeClaim, from the raw objects. It does less than unwedge, which favours OPA.
package fleet

now := time.parse_rfc3339_ns("2026-08-22T02:30:00Z")

minute := 60000000000

ready := {node.spec.providerID |
	some node in input.items
	node.kind == "Node"
	some condition in node.status.conditions
	condition.type == "Ready"
	condition.status == "True"
}

verdicts := {machine.metadata.name: verdict(machine) |
	some machine in input.items
	machine.kind in {"Machine", "NodeClaim"}
}

age(machine) := now - time.parse_rfc3339_ns(machine.metadata.creationTimestamp)

verdict(machine) := "ok" if {
	ready[machine.spec.providerID]
} else := "ok" if {
	ready[machine.status.providerID]
} else := "waiting" if {
	age(machine) < 25 * minute
} else := "warn" if {
	age(machine) < 45 * minute
} else := "wedged"
