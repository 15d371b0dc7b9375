apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: each image gets its verdict
spec:
  subjects:
    - {name: new, image: ubuntu-24.04}
    - {name: old, image: ubuntu-22.04}
    - {name: odd, image: centos}
  expect:
    - {subject: new, verdict: ok}
    - {subject: old, verdict: warn, code: retired}
    - {subject: odd, verdict: warn, code: not-allowed}
---
apiVersion: unwedge.dev/v1
kind: Test
metadata:
  name: a setting makes it strict
spec:
  settings: {otherwise: reject}
  subjects: [{name: odd, image: centos}]
  expect: [{subject: odd, verdict: reject}]
