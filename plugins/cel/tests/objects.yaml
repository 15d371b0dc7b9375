apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a rule reads its own object and a linked one, and what it read is evidence
spec:
  policy: linked-object
  objects:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {weight: 10, template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: main}}}}
    - apiVersion: karpenter.k8s.aws/v1
      kind: EC2NodeClass
      metadata: {name: main}
      spec: {amiSelectorTerms: [{alias: al2023@latest}]}
  expect:
    - subject: general
      verdict: warn
      evidence:
        object.spec.limits: absent
        object.spec.weight: "10"
        object.spec.amiSelectorTerms.alias of EC2NodeClass main: '["al2023@latest"]'
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: an error names the key, the types or the function, and no value
spec:
  policy: mistakes
  objects:
    - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: misspelt}, spec: {note: canary}}
    - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: mistyped}, spec: {note: canary}}
    - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: computed}, spec: {note: canary}}
    - {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: unreadable}, spec: {note: canary}}
  expect:
    - {subject: misspelt, verdict: error, message: [no key `limts` in `object.spec`, has(object.spec.limts), .?limts]}
    - {subject: mistyped, verdict: error, message: "evaluated: `>` does not apply to string and int."}
    - {subject: computed, verdict: error, message: "evaluated: a map lacks a computed key."}
    - {subject: unreadable, verdict: error, message: "evaluated: `cidr` was given a value that it cannot read."}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a rule reads the cause in the words of the built-in policies
spec:
  policy: cel
  listed: [EC2NodeClass]
  settings:
    rules:
      - code: broken
        when: subject.kind == 'pool' && subject.?cause.trouble.orValue('') == 'missing'
        verdict: wedged
        messageExpression: "subject.cause.path[0].name + ': ' + subject.cause.text"
  objects:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: gone}}}}
  expect: [{subject: general, verdict: wedged, message: "gone: EC2NodeClass gone does not exist."}]
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a rule reads facts, children, totals and a mapping's own relation
spec:
  policy: cel
  settings:
    rules:
      - code: all
        when: >-
          subject.name == 'workers' && subject.counts.owed == 2 && subject.holds == ['rollout']
          && subject.conditions.exists(c, c.name == 'Ready' && !c.status) && subject.faults[0].class == 'quota'
          && subject.disks.exists(disk, disk.size == 40) && subject.attributes.tier == 'gold'
          && subject.children.machine.map(machine, machine.parent.name) == ['workers']
          && subject.linked['database'].map(link, link.name) == ['orders']
          && subject.siblings.subjects == 1 && subject.regions['eu'].short == 1
          && subject.attempts.size() + subject.pastActions.size() == 0
        verdict: warn
        message: All of it holds.
  subjects:
    - {name: prod, kind: cluster}
    - {name: orders, kind: prerequisite}
    - {name: first, kind: machine, parent: {kind: pool, name: workers}}
    - name: workers
      region: eu
      parent: {kind: cluster, name: prod}
      counts: {desired: 3, granted: 2, ready: 0}
      holds: [rollout]
      conditions: [{type: Ready, status: "False"}]
      faults: [{message: No cores are left., class: quota}]
      disks: [{role: root, class: SSD, size: 40}]
      attributes: {tier: gold}
      links: [{relation: database, kind: prerequisite, name: orders}]
  expect: [{subject: workers, verdict: warn}]
