name: Release

# A tag makes a draft release with the downloads. A run by hand only keeps them as artifacts.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The program needs a C library as new as the one that it was built with.
          - { system: linux, runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { system: windows, runner: ubuntu-24.04, target: x86_64-pc-windows-gnu }
          - { system: macos, runner: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target ${{ matrix.target }}
      - run: scripts/package dist ${{ matrix.system }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: dist/*
          if-no-files-found: error

  try-on-windows:
    needs: package
    runs-on: windows-latest
    timeout-minutes: 10
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: windows
      - run: unzip -j ./*.zip
      - run: ./sparkfield.exe simulate fountain --device cpu --steps 10 -o fountain.spark

  publish:
    needs: [package, try-on-windows]
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: sha256sum -- * >../SHA256SUMS
        working-directory: dist
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --repo "$GITHUB_REPOSITORY" --notes "See CHANGELOG.md." dist/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
