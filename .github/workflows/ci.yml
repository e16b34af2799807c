name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    # The tests install Debian's packages, and mount a small disk to fill.
    container:
      image: rust:1.95-bookworm
      options: --init --privileged
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v3
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: apt-get update && apt-get install -y --no-install-recommends python3-pip python3-venv
      - run: rustup component add clippy rustfmt
      - run: bash .ci/run
      # .ci/run leaves these out to keep within its time.
      - run: scripts/test survives_a_kill_at_every_step
