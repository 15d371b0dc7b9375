# What is too long for each change, or needs other projects' files.
name: scheduled

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  run:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: upstream-crds, command: scripts/check-crds upstream}
          - {name: soak, command: "scripts/test --release --test cli -- --ignored soak::"}
          - {name: fuzz, command: scripts/fuzz 600}
          - {name: built-in-components, command: UNWEDGE_SAME_COMPILER=1 scripts/test --lib -- assets}
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    container: rust:1.95.0-bookworm
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none}
      - if: matrix.name == 'upstream-crds'
        run: |
          take() {
            git clone --quiet --depth 1 "https://github.com/$1" "clones/$1"
            mkdir -p "upstream/$1"
            (cd "clones/$1" && find . -path "$2" -name '*.yaml' -exec cp {} "$GITHUB_WORKSPACE/upstream/$1" \;)
          }
          take kubernetes-sigs/cluster-api '*/config/crd/bases/*'
          take aws/karpenter-provider-aws './pkg/apis/crds/*'
          take kubermatic/machine-controller './examples/machine-controller.yaml'
      - run: ${{ matrix.command }}
