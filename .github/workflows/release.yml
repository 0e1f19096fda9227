# A tag such as v0.2.0 makes a draft release, with a download for each system.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # An old C library, so that the program also runs on older systems.
          - runner: ubuntu-22.04
            targets: x86_64-unknown-linux-gnu
          - runner: windows-latest
            targets: x86_64-pc-windows-msvc
            # Or the program would need Visual C++'s redistributable.
            flags: -C target-feature=+crt-static
          - runner: macos-latest
            targets: aarch64-apple-darwin x86_64-apple-darwin
    runs-on: ${{ matrix.runner }}
    env:
      TARGETS: ${{ matrix.targets }}
      RUSTFLAGS: ${{ matrix.flags }}
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - uses: actions/checkout@v4
      - name: Build
        run: |
          rustup toolchain install 1.95 --profile minimal --target "${TARGETS// /,}"
          for target in $TARGETS; do
            cargo +1.95 build --release --locked --target "$target"
          done
          mkdir built
          if [ "$RUNNER_OS" = macOS ]; then
            lipo -create -output built/eventcloud target/*/release/eventcloud
          else
            find "target/$TARGETS/release" -maxdepth 1 \( -name eventcloud -o -name eventcloud.exe \) -exec cp {} built \;
          fi
      - name: Run the main job
        run: |
          built/eventcloud import shop.ecloud sample-data/shop --auto
          built/eventcloud findings shop.ecloud --in case --metric duration --add-to Review
          built/eventcloud report shop.ecloud Review -o review.html
          built/eventcloud check shop.ecloud
      - name: Pack
        run: scripts/package.sh built/* downloads
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ runner.os }}
          path: downloads/*

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: downloads
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd downloads && sha256sum -- * > ../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes downloads/* SHA256SUMS
