name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  # A variable of the repository: the image's name, with its registry.
  IMAGE: ${{ vars.IMAGE }}

jobs:
  settings:
    runs-on: ubuntu-24.04
    steps:
      - name: Stop before the long builds if the image has no usable name
        run: |
          if ! [[ $IMAGE =~ ^[a-z0-9.:-]+/[a-z0-9._/-]+$ ]]; then
            echo "Set the repository variable IMAGE to REGISTRY/NAME, in lower case." >&2
            exit 1
          fi

  binaries:
    needs: settings
    strategy:
      matrix:
        include:
          # The container has the C library of the image's base, which is older than the runner's.
          - {platform: linux-amd64, runner: ubuntu-24.04, container: "rust:1.95.0-bookworm"}
          - {platform: linux-arm64, runner: ubuntu-24.04-arm, container: "rust:1.95.0-bookworm"}
          - {platform: macos-amd64, runner: macos-15-intel, container: ""}
          - {platform: macos-arm64, runner: macos-15, container: ""}
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    env:
      PLATFORM: ${{ matrix.platform }}
      RUSTUP_TOOLCHAIN: 1.95.0
      CARGO_PROFILE_RELEASE_STRIP: symbols
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - if: runner.os == 'macOS'
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: cargo build --locked --release --package unwedge
      - name: See that it runs its built-in policies on this platform
        run: |
          status=0
          target/release/unwedge check examples/incidents --now 2026-08-22T02:30:00Z >report.txt || status=$?
          cat report.txt
          test "$status" = 1
          grep -q WEDGED report.txt
      - run: scripts/release pack "$GITHUB_REF_NAME" dist "$PLATFORM" target/release/unwedge
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: dist/*.tar.gz
          if-no-files-found: error

  publish:
    needs: binaries
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
      # cosign signs with the identity of this workflow, so there is no key to keep.
      id-token: write
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - uses: docker/setup-buildx-action@v4
      - uses: sigstore/cosign-installer@v4.1.2
      - name: Build and push the image
        env:
          USERNAME: ${{ vars.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          docker login "${IMAGE%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
          scripts/release context "$GITHUB_REF_NAME" dist image
          docker buildx build --file deploy/Containerfile --platform linux/amd64,linux/arm64 --push \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --tag "$IMAGE:${GITHUB_REF_NAME#v}" --metadata-file image.json image
          digest=$(jq --exit-status --raw-output '."containerimage.digest"' image.json)
          echo "DIGEST=$digest" >>"$GITHUB_ENV"
      - name: See that the image starts
        run: test "$(docker run --rm --read-only "$IMAGE@$DIGEST" --version)" = "unwedge ${GITHUB_REF_NAME#v}"
      - run: scripts/release assets "$GITHUB_REF_NAME" dist "$IMAGE" "$DIGEST" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - name: Sign the image and the checksums, and verify both as a user would
        run: |
          cosign sign --yes --recursive "$IMAGE@$DIGEST"
          cosign sign-blob --yes --bundle dist/SHA256SUMS.sigstore.json dist/SHA256SUMS
          signer=(--certificate-identity "$GITHUB_SERVER_URL/$GITHUB_WORKFLOW_REF"
            --certificate-oidc-issuer https://token.actions.githubusercontent.com)
          cosign verify "${signer[@]}" "$IMAGE@$DIGEST"
          cosign verify-blob "${signer[@]}" --bundle dist/SHA256SUMS.sigstore.json dist/SHA256SUMS
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
