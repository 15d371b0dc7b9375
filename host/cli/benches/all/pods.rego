# The verdict on each Deployment with pending Pods, from the raw objects. It does less than unwedge, which favours OPA.
package fleet

now := time.parse_rfc3339_ns("2026-08-22T02:30:00Z")

minute := 60000000000

labels := [pool.spec.template.metadata.labels | some pool in input.items; pool.kind == "NodePool"]

waits := {[pod.metadata.ownerReferences[0].name, pod.metadata.creationTimestamp, pod.spec.nodeSelector] |
	some pod in input.items
	pod.kind == "Pod"
	pod.status.phase == "Pending"
}

# A Deployment's name is that of its ReplicaSet without the hash.
verdicts := {regex.replace(set, "-[^-]+$", ""): verdict(oldest) |
	some set in {wait[0] | some wait in waits}
	oldest := min({wait | some wait in waits; wait[0] == set})
}

age(wait) := now - time.parse_rfc3339_ns(wait[1])

fits(wait) if object.subset(labels[_], wait[2])

verdict(wait) := "wedged" if {
	not fits(wait)
	age(wait) >= 5 * minute
} else := "waiting" if {
	age(wait) < 15 * minute
} else := "warn" if {
	age(wait) < 45 * minute
} else := "wedged"
