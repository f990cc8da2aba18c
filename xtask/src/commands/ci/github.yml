# Made by `xship ci github`.
name: Release
on:
  push:
    tags: <<tags>>
    # A tag's run reads the default branch's cache, so pushes to it run the first job.<<if-cached>>
    branches: [main, master]<<if-cached>>
  workflow_dispatch:
permissions:
  contents: read
env:
  CARGO_TERM_COLOR: always
  RUSTUP_TOOLCHAIN: <<rust>>
jobs:
  xship:
    runs-on: ubuntu-latest
    env:
      XSHIP_BIN: ${{ github.workspace }}/xship-bin
      RUSTUP_TOOLCHAIN: <<xship-rust>>
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          submodules: <<submodules>>
      - uses: actions/cache@v5<<if-cached>>
        with:<<if-cached>>
          path: xship-bin<<if-installed>>
          key: <<xship-key>>
          path: <<xtask-target>>
          key: xtask-${{ hashFiles('**/Cargo.lock', '**/rust-toolchain*') }}<<if-xtask>>
      - run: <<get-xship>>
      - uses: actions/upload-artifact@v7
        with:
          name: xship
          path: xship-bin/xship
          retention-days: 1
  plan:
    needs: xship
    if: github.ref_type == 'tag' || github.event_name != 'push'<<if-cached>>
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          submodules: <<submodules>>
          lfs: <<lfs>>
      - uses: actions/download-artifact@v8
        with:
          name: xship
          path: ${{ runner.temp }}/xship
      - run: chmod +x "$RUNNER_TEMP/xship/xship" && echo "$RUNNER_TEMP/xship" >>"$GITHUB_PATH"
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
      - uses: actions/download-artifact@v8
        with:
          name: xship
          path: ${{ runner.temp }}/xship
      - run: chmod +x "$RUNNER_TEMP/xship/xship" && echo "$RUNNER_TEMP/xship" >>"$GITHUB_PATH"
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
      - uses: actions/download-artifact@v8
        with:
          name: xship
          path: ${{ runner.temp }}/xship
      - run: chmod +x "$RUNNER_TEMP/xship/xship" && echo "$RUNNER_TEMP/xship" >>"$GITHUB_PATH"
      - uses: actions/download-artifact@v8
        with:
          pattern: part-*
          path: parts
          merge-multiple: true
      - run: <<merge>>
        env: <<secrets>>
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist/
          compression-level: 0
  diff:
    needs: merge
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
          submodules: <<submodules>>
      - uses: actions/download-artifact@v8
        with:
          name: xship
          path: ${{ runner.temp }}/xship
      - run: chmod +x "$RUNNER_TEMP/xship/xship" && echo "$RUNNER_TEMP/xship" >>"$GITHUB_PATH"
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: dist
      - id: previous
        run: <<previous>>
        env:
          GH_TOKEN: ${{ github.token }}
      - run: <<diff>>
  rehearse:
    needs: merge
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        arch: <<rehearsed>>
    env:
      XSHIP_ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
          submodules: <<submodules>>
      - uses: actions/download-artifact@v8
        with:
          name: xship
          path: ${{ runner.temp }}/xship
      - run: chmod +x "$RUNNER_TEMP/xship/xship" && echo "$RUNNER_TEMP/xship" >>"$GITHUB_PATH"
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: dist
      - id: previous
        run: <<previous>>
        env:
          GH_TOKEN: ${{ github.token }}
      - run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends debian-archive-keyring mmdebstrap qemu-user-static uidmap
          sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: <<rehearse>>
