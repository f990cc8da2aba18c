# Made by `xship ci github`.
name: Release
on:
  push:
    tags: <<tags>>
  workflow_dispatch:
permissions:
  contents: read
env:
  CARGO_TERM_COLOR: always
  RUSTUP_TOOLCHAIN: <<rust>>
jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          submodules: <<submodules>>
          lfs: <<lfs>>
      - run: <<install>>
      - run: <<verify>>
      - id: plan
        run: <<matrix>>
  build:
    needs: plan
    runs-on: ubuntu-latest
    strategy:
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    env:
      XSHIP_ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          submodules: <<submodules>>
          lfs: <<lfs>>
      - run: <<install>>
      - run: <<linkers>>
      - run: <<build>>
      - uses: actions/upload-artifact@v7
        with:
          name: part-${{ matrix.arch }}
          path: parts/
          compression-level: 0
          retention-days: 1
  merge:
    needs: build
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          submodules: <<submodules>>
          lfs: <<lfs>>
      - run: <<install>>
      - uses: actions/download-artifact@v8
        with:
          pattern: part-*
          path: parts
          merge-multiple: true
      - run: <<compile-xtask>>
      - run: <<merge>>
        env: <<secrets>>
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist/
          compression-level: 0
