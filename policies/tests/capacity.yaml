apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: never is told from not now
spec:
  policy: capacity
  subjects:
    - {name: absent, counts: {desired: 1, ready: 0}, faults: {class: not-offered, message: no such type here}}
    - {name: invalid, counts: {desired: 1, ready: 0}, faults: {class: invalid, message: no such image}}
    - {name: quota, counts: {desired: 1, ready: 0}, faults: {class: quota, message: over the limit}}
    - {name: sold-out, counts: {desired: 1, ready: 0}, faults: {class: sold-out, message: none left}}
    - {name: outbid, counts: {desired: 1, granted: 0, ready: 0}, bidPrice: 0.04, marketPrice: 0.11}
    - {name: capped, counts: {desired: 2, granted: 1, ready: 1}, bidPrice: 0.2, marketPrice: 0.11}
    - {name: full, counts: {desired: 1, ready: 1}, faults: {class: quota, message: over the limit}}
  expect:
    - {subject: absent, verdict: reject, message: [never, Choose another], actions: [notify]}
    - {subject: invalid, verdict: reject, evidence: {error: no such image}}
    - {subject: quota, verdict: warn, message: [Not now, raise it]}
    - {subject: sold-out, verdict: waiting, actions: []}
    - {subject: outbid, verdict: waiting, code: outbid, message: ["0.04", "0.11"]}
    - {subject: capped, verdict: waiting, code: not-granted}
    - {subject: full, verdict: none}
