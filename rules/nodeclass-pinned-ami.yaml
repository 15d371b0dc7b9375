# With @latest, each new AMI replaces every Node at once, before anybody has tested it.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: nodeclass-pinned-ami}
spec:
  plugin: builtin:cel
  match: {objectKinds: [EC2NodeClass]}
  settings:
    rules:
      - code: floating-ami
        when: object.spec.?amiSelectorTerms.orValue([]).exists(term, term.?alias.orValue('').endsWith('@latest'))
        verdict: reject
        message: Its AMI alias follows @latest. Pin a version, such as al2023@v20260801.
