name: CI

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "0 3 * * 1"

permissions:
  contents: read

jobs:
  run:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - name: Allow user namespaces, which the tests make
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        env:
          STEERWAY_TEST_CHROMIUM: /usr/bin/google-chrome

  long:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        chore: [bench soak, conformance, consul, fuzz, oldest envoy, oldest rust, package, simulate, simulate --incidents, upgrade]
    steps:
      - uses: actions/checkout@v4
        with:
          # The last release is built from the history.
          fetch-depth: 0
      - name: Allow user namespaces, which the tests make
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: cargo xtask ${{ matrix.chore }}
        env:
          STEERWAY_TEST_CHROMIUM: /usr/bin/google-chrome
