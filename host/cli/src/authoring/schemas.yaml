# The shapes of the documents that are not serde types, in the short form that schema.rs expands.
# schema.rs adds the parts `kind`, `class`, `mode`, `verbs` and `config` from the code.
documents:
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
          config: config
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
parts:
  metadata: {required: [name], fields: {name: string, namespace: string, labels: object, annotations: object}}
  scalar: {type: [string, number, boolean]}
  words: {some: scalar}
  expression: {type: [string, number, boolean], description: JMESPath over the object}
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
