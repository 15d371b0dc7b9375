name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  binaries:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-22.04, platform: linux-amd64}
          - {runner: ubuntu-22.04-arm, platform: linux-arm64}
          - {runner: macos-14, platform: macos-arm64}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: cargo build --locked --release --package unwedge
      - name: Hold the tag to the program's and the chart's version
        run: |
          test "$(target/release/unwedge --version)" = "unwedge ${GITHUB_REF_NAME#v}"
          grep -qx "appVersion: ${GITHUB_REF_NAME#v}" deploy/unwedge/Chart.yaml
      - name: Pack
        env:
          PLATFORM: ${{ matrix.platform }}
        run: |
          mkdir pack
          cp target/release/unwedge LICENSE host/loader/assets/LICENSES.txt pack
          tar -czf "unwedge-$GITHUB_REF_NAME-$PLATFORM.tar.gz" -C pack .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: unwedge-*.tar.gz

  publish:
    needs: binaries
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
      # A variable of the repository: the image's name, with its registry.
      IMAGE: ${{ vars.IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - name: Build and push the image
        env:
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<<"$PASSWORD"
          docker build --file deploy/Containerfile --tag "$IMAGE:${GITHUB_REF_NAME#v}" .
          docker push "$IMAGE:${GITHUB_REF_NAME#v}"
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Release the binaries, the chart and the Krew manifest
        run: |
          sed -i "s|^  repository: unwedge$|  repository: $IMAGE|" deploy/unwedge/values.yaml
          helm package deploy/unwedge --destination dist
          scripts/krew-manifest "$GITHUB_REF_NAME" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" dist >dist/krew.yaml
          (cd dist && sha256sum -- * >SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" dist/* --generate-notes
