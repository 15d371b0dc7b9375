# The shapes of the project's documents, in the short form that schema.rs expands.
documents:
  Policy:
    fields:
      metadata: metadata
      spec:
        required: [plugin]
        fields:
          plugin: "string: builtin:NAME, oci://HOST/PATH:TAG, or the path of a component from this file"
          match: match
          settings: "object: What `unwedge inspect` lists for the plugin"
          mode: mode
          allow: verbs
  Mapping:
    fields:
      metadata: metadata
      spec:
        required: [from, provider, kind]
        fields:
          from:
            required: [apiVersion, kind, resource]
            fields: {apiVersion: string, kind: string, resource: "string: The plural, as `kubectl api-resources` prints it"}
          provider: "string: What its subjects give as their provider"
          kind: kind
          when: "expression: Objects for which this is false are passed over"
          facts:
            fields:
              region: expression
              cluster: expression
              phase: expression
              counts:
                fields: {desired: expression, granted: expression, launched: expression, registered: expression, ready: expression}
              since: "expression: When the shortfall began"
              holds: {fields: {paused: expression, rollout: expression, deleting: expression}}
              conditions: "expression: A list of Kubernetes conditions"
              faults: "expression: A message, {message, code, class, at}, or a list of either"
              attributes: {map: expression}
              parent: {required: [kind, name], fields: {kind: kind, name: expression, namespace: expression}}
              links:
                list: {required: [relation, kind, name], fields: {relation: string, kind: kind, name: expression, namespace: expression}}
              lineage: "expression: What it shares with its successors, if not its name"
              machineType: expression
              image: expression
              zones: expression
              versions: {map: expression}
              networks: {map: expression}
              bidPrice: expression
              marketPrice: expression
              disks: expression
              role: expression
              revisions: expression
              expires: expression
  Catalog:
    fields:
      metadata: metadata
      spec:
        required: [errors]
        fields:
          errors:
            list:
              required: [name, cause, move, example]
              fields:
                name: string
                phrases: {some: string, description: "One of these is in the reason or the message, in any letter case"}
                reasons: {some: string, description: "The reason or the code is one of these"}
                pattern: "string: A regular expression that the message matches"
                providers: {some: string, description: "Only for these adapters"}
                infrastructure: {some: string, description: "Only for these infrastructure kinds or clouds. Globs are allowed"}
                class: class
                transient: "boolean: Whether waiting can cure it. It is true unless you say otherwise"
                cause: "string: The cause, in one sentence"
                move: "string: What to do first"
                runbook: "string: A link to read more"
                example: "string: An error as a controller writes it. The entry has to fit it"
  Test:
    fields:
      metadata: metadata
      spec:
        fields:
          policies: {some: string, description: "Paths from this file. By default, the folder that tests/ is in"}
          policy: "string: Run only this one"
          settings: "object: Put over the manifest's"
          mode: mode
          allow: verbs
          config: {fields: {ceiling: ceiling, budgets: budgets, actions: actions, notices: notices, providers: providers}}
          now: "string: The time of the snapshot, or the start of the timeline"
          listed: words
          objects: {list: object}
          files: words
          subjects: {list: subject}
          expect: {list: expectation}
          timeline:
            list:
              required: [at]
              fields:
                at: "string: How long after the start, or a time"
                objects: {list: object}
                files: words
                subjects: {list: subject}
                delete: words
                source: {enum: [lost, back]}
                expect: {list: expectation}
  Config:
    fields:
      sources:
        list:
          required: [name]
          fields:
            name: string
            interval: duration
            shard: integer
            timeout: duration
            kubernetes: {fields: {kubeconfig: string, context: string}, type: [object, "null"]}
            rackspaceSpot:
              required: [refreshToken]
              fields:
                refreshToken: credential
                endpoint: string
                login: string
                clientId: string
                nodes: {fields: {caFile: string, insecureSkipTlsVerify: boolean}}
            otcCce:
              required: [endpoint, projectId]
              fields:
                endpoint: string
                projectId: scalar
                iam: string
                domain: string
                username: string
                password: credential
                token: credential
                accessKey: credential
                secretKey: credential
                securityToken: credential
            files: {required: [path], fields: {path: string, listed: {list: string}}}
      sinks:
        list:
          required: [name]
          fields:
            name: string
            timeout: duration
            caFile: string
            webhook: {required: [url, secret], fields: {url: {either: [string, credential]}, secret: credential}}
            slack: {required: [url], fields: {url: credential}}
            alertmanager: {required: [url], fields: {url: {either: [string, credential]}, token: credential, repeat: duration}}
      ceiling: ceiling
      budgets: budgets
      actions: actions
      notices: notices
      providers: providers
      limits: {fields: {fuel: scalar, timeout: duration, memory: scalar, result: scalar, log: scalar}}
      trust:
        list:
          required: [repositories]
          fields:
            repositories: {some: "string: As in ghcr.io/team/policy or ghcr.io/team/*"}
            keys: {some: "string: The file of a public key, or its PEM"}
            unsigned: boolean
      registries: {list: {required: [host], fields: {host: string, plainHttp: boolean, caFile: string}}}
      indexes: {list: {required: [name], fields: {name: string, url: string, path: string, caFile: string}}}
      cluster:
        required: [source, namespace]
        fields:
          source: "string: The source that is the cluster which the daemon runs in"
          namespace: string
          name: string
          policies: boolean
          builtins: boolean
          events: boolean
          reports: boolean
          admission:
            required: [listen, tls]
            fields: {listen: string, tls: {fields: {certFile: string, keyFile: string}}, timeout: duration, failClosed: boolean}
          shards: {required: [peers], fields: {count: integer, peers: {list: string}, caFile: string, lease: duration}}
      history: {fields: {retention: duration, ledgerRetention: duration}}
      api: {fields: {listen: string, token: credential, readToken: credential, tls: {fields: {certFile: string, keyFile: string}}, plainHttp: boolean, hosts: {list: string}}}
parts:
  class: {description: What an error means across providers}
  metadata: {required: [name], fields: {name: string, namespace: string, labels: object, annotations: object}}
  scalar: {type: [string, number, boolean]}
  words: {some: scalar}
  duration: {type: string, description: "With a unit, as in 90s, 25m or 1h30m"}
  expression: {type: [string, number, boolean], description: JMESPath over the object}
  credential: {description: Where a secret value is kept, fields: {env: string, file: string}}
  kind: {enum: [cluster, pool, machine, node, prerequisite]}
  mode: {enum: [observe, approve, enforce]}
  verbs: {some: {enum: [notify, suggest, deny, nudge, restart, regenerate, replace, recycle]}}
  match:
    fields: {providers: words, kinds: {some: kind}, regions: words, clusters: words, namespaces: words, labels: {map: scalar}}
  ceiling: {fields: {mode: mode, allow: verbs, scope: match}}
  budgets:
    fields:
      window: duration
      perTarget: integer
      perPolicy: integer
      perCluster: "scalar: A count, or a share such as 20%"
      overall: "scalar: A count, or a share such as 20%"
      cooldown: duration
      together: integer
      failures: integer
      forgetAfter: duration
  actions:
    fields:
      approvalLasts: duration
      retry: duration
      rolloutStallsAfter: duration
      waits: {fields: {nudge: duration, restart: duration, replace: duration, recycle: duration, atZero: duration}}
  notices: {fields: {groupWait: duration, groupInterval: duration}}
  providers: {fields: {rackspaceSpot: {fields: {poolLabel: string}}, kubermatic: {fields: {joinTimeout: duration}}}}
  count: {type: [integer, "null"]}
  subject:
    required: [name]
    fields:
      name: scalar
      namespace: string
      uid: string
      labels: {map: scalar}
      created: "string: A time, or as in now-30m"
      provider: string
      kind: kind
      resource: string
      region: string
      cluster: string
      phase: string
      counts: {fields: {desired: count, granted: count, launched: count, registered: count, ready: count}}
      since: "string: When its shortfall began: a time, or as in now-30m"
      holds: {some: {enum: [paused, rollout, deleting]}}
      conditions: {list: object}
      faults: {some: {either: [string, {fields: {message: string, code: scalar, class: string, at: string}}]}}
      attributes: {map: scalar}
      parent: {fields: {kind: kind, name: scalar, namespace: string}}
      links: {list: {fields: {relation: string, kind: kind, name: words, namespace: string}}}
      lineage: string
      machineType: string
      image: string
      zones: words
      versions: {map: scalar}
      networks: {map: string}
      bidPrice: scalar
      marketPrice: scalar
      disks: {list: {fields: {role: string, class: string, size: integer, field: string}}}
      role: string
      revisions: {list: {fields: {aspect: string, wanted: scalar, actual: scalar}}}
      expires: string
  expectation:
    required: [subject]
    fields:
      subject: "scalar: A name or an id"
      policy: string
      verdict: {enum: [ok, waiting, unknown, warn, wedged, reject, error, none]}
      code: string
      message: "words: Text that the message has"
      since: string
      evidence: {map: scalar}
      actions: "words: All that it proposes, each as VERB, VERB TARGET or suggest FIELD=VALUE"
      guard: {map: words, description: "By verb: the plan's state, or all the reasons why it is refused"}
      facts: "object: A part of what `unwedge explain -o json` gives as the subject"
