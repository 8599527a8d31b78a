name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  # Each binary is built and run on its own system, and the one that ran is the one that is published.
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, extension: "" }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, extension: "" }
          - { os: macos-15-intel, target: x86_64-apple-darwin, extension: "" }
          - { os: macos-15, target: aarch64-apple-darwin, extension: "" }
          - { os: windows-2025, target: x86_64-pc-windows-msvc, extension: .exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    env:
      BINARY: dist/annals-${{ matrix.target }}${{ matrix.extension }}
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - run: deno task compile --target ${{ matrix.target }} --frozen-lockfile
      - name: Check that the tag is the program's version
        run: test "$("./$BINARY" --version)" = "annals ${GITHUB_REF_NAME#v}"
      - name: Run the conformance suite, the demos, the table commands and a scan
        run: deno run -A tools/smoke.ts "$BINARY"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: ${{ env.BINARY }}
          if-no-files-found: error

  publish:
    needs: [ci, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum annals-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" annals-* SHA256SUMS --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
