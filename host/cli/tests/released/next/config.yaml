# Synthetic. Every address is on loopback, where nothing answers.
apiVersion: unwedge.dev/v1
kind: Config
sources:
  - name: spot
    interval: 1m
    timeout: 10s
    labels: {team: payments}
    kubectlContext: spot
    rackspaceSpot: {refreshToken: {file: acme.pub}, endpoint: "http://127.0.0.1:1", login: "http://127.0.0.1:1"}
sinks:
  - {name: ops, webhook: {url: "http://127.0.0.1:1", secret: {file: acme.pub}}}
  - {name: alerts, timeout: 5s, alertmanager: {url: "http://127.0.0.1:1", repeat: 1m}}
  - name: pager
    match: {sources: [spot], except: [{labels: {team: none}}]}
    verdicts: [wedged, reject]
    types: [finding, source]
    tenants: ["*"]
    giveUpAfter: 1h
    pagerDuty: {routingKey: {file: acme.pub}, url: "http://127.0.0.1:1"}
  - {name: alive, heartbeat: {url: "http://127.0.0.1:1", interval: 1m}}
notices: {groupWait: 30s, groupInterval: 5m, sourceGrace: 2m, labels: [team]}
ceiling: {mode: approve, allow: [notify, recycle], scope: {providers: [rackspace-spot]}}
budgets: {window: 1h, perTarget: 2, perPolicy: 10, perCluster: 20%, overall: 20, cooldown: 30m, together: 3, failures: 2, forgetAfter: 7d}
actions: {approvalLasts: 1h, rolloutStallsAfter: 45m, retry: 30s, waits: {nudge: 2m, restart: 5m, replace: 30m, recycle: 45m, atZero: 2m}}
trust:
  - repositories: ["127.0.0.1:33781/acme/*"]
    keys: [acme.pub]
  - repositories: ["127.0.0.1:1/keyless/*"]
    keyless: [{issuer: "https://issuer.example", identity: "https://ci.example/acme/*"}]
indexes: [{name: acme, path: site}]
registries: [{host: "127.0.0.1:1", plainHttp: true}]
history: {retention: 30d, ledgerRetention: 365d}
api: {listen: "127.0.0.1:0", hosts: [unwedge.example]}
limits: {fuel: 1000000000, timeout: 5s, memory: 128Mi, result: 64Ki, log: 64Ki}
providers: {rackspaceSpot: {poolLabel: nodepool.ngpc.rxt.io/name}, kubermatic: {joinTimeout: 25m}}
