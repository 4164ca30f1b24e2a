name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      SPARKFIELD_PROFILE: dev
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
      - run: scripts/format --check
      - run: scripts/test
      - run: scripts/check-readers
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings

  # On the system that these scripts' package names and paths are for.
  other-systems:
    runs-on: ubuntu-24.04
    container: rust:1.95.0-bookworm
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: rustup target add x86_64-pc-windows-gnu
      - uses: Swatinem/rust-cache@v2
      - run: scripts/check-compilers
      - run: scripts/check-wine

  build:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - run: cargo build --locked --release
      - run: target/release/sparkfield simulate fountain --device cpu --steps 10
