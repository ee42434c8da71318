# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Runs the example project on the hosts that action.yml brings up.
name: Example
on: workflow_dispatch

jobs:
  echo:
    strategy:
      matrix:
        link: [ib, roce]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          hosts: 2
          link: ${{ matrix.link }}
      - run: cmake -S tools/shca/examples/echo -B build && cmake --build build
      - run: shcactl check ctest --test-dir build --output-on-failure
      - if: failure()
        run: shcactl why
