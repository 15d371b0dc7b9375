# A change to one file can break a reference in another, so the hook lints the whole repository.
# Give the folders and the policies in `args`, as in [clusters, --policies, rules].
- id: unwedge-lint
  name: unwedge lint
  description: Judges clusters, pools and templates before they are applied. Needs unwedge on the PATH.
  entry: unwedge lint
  language: system
  files: \.(ya?ml|json)$
  pass_filenames: false
  args: [.]
