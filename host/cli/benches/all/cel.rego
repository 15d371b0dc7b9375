# The rules of cel.rs.
package cel

finding := {"verdict": "reject", "code": "no-limits"} if {
	not input.spec.limits
} else := {"verdict": "reject", "code": "family"} if {
	some requirement in input.spec.template.spec.requirements
	requirement.key == "karpenter.k8s.aws/instance-family"
	some family in requirement.values
	not family in {"m6i", "m7i"}
} else := {"verdict": "ok", "code": "no-rule-fires"}
