name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # The tests make namespaces and FUSE mounts, which the runner's own user may not, and Ubuntu's
    # Chromium is a snap. `--init` reaps the servers that tests detach.
    container:
      image: python:3.11-bookworm
      options: --privileged --init --shm-size 1g
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      # The tests run git under a scratch HOME, where it refuses another user's checkout.
      - name: Own the checkout
        run: chown -R 0:0 .
      - name: Get Herdr's schemas
        run: |
          for tag in v0.8.2 v0.9.0; do
            curl --fail --silent --show-error --location --retry 3 --output "/tmp/herdr-$tag.json" \
              "https://raw.githubusercontent.com/herdrdev/herdr/$tag/docs/next/api/herdr-api.schema.json"
          done
      - run: .ci/run
        env:
          HERDR_SCHEMA: /tmp/herdr-v0.8.2.json:/tmp/herdr-v0.9.0.json

  # The browser and most relay tests need a network namespace, and skip here.
  macos:
    runs-on: macos-15
    timeout-minutes: 60
    defaults:
      run:
        shell: bash -el {0}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # A framework build of Python would replace itself with Python.app, and so change the
      # command lines that tests look for.
      - uses: mamba-org/setup-micromamba@v3
        with:
          environment-name: crook
          create-args: python=3.11 nodejs=22
      - run: brew install bash fish gh git-crypt git-lfs tmux
      - run: make frameworks test
