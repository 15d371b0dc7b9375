apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a node that an upgrade has left behind is found
spec:
  timeline:
    - at: 0m
      subjects:
        - {name: prod, kind: cluster, versions: {kubernetes: 1.31.1}}
        - {name: workers, parent: {kind: cluster, name: prod}}
        - {name: n1, kind: node, parent: {kind: pool, name: workers}, versions: {kubernetes: v1.31.1}}
      expect:
        - {subject: workers, verdict: ok}
    - at: 1h
      subjects:
        - {name: prod, kind: cluster, versions: {kubernetes: 1.32.0}, holds: [rollout]}
      expect:
        - {subject: workers, verdict: waiting}
    - at: 2h
      subjects:
        - {name: prod, kind: cluster, versions: {kubernetes: 1.32.0}}
      expect:
        - {subject: workers, verdict: warn, evidence: {node: n1}}
