# Builds releases side by side with a read-only token, and publishes them in one commit.
name: Republish docs

on:
  workflow_dispatch:
    inputs:
      pattern:
        description: Which tags, such as v1.*
        type: string
        default: "*"
      again:
        description: Also those that are published already
        type: boolean
        default: false

permissions: {}

jobs:
  plan:
    name: Choose the tags
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: true # docbuild fetches what this checkout lacks
      - uses: astral-sh/setup-uv@c771a70e6277c0a99b617c7a806ffedaca235ff9 # v9.0.0
        with:
          enable-cache: false
      - name: Install docbuild
        env:
          # The package named docbuild on PyPI is another project.
          SOURCE: "${{ github.workspace }}"
        run: uv tool install --compile-bytecode "${SOURCE:?Set the repository variable DOCBUILD_SOURCE}"
      - name: Plan
        id: plan
        env:
          PATTERN: ${{ inputs.pattern }}
          AGAIN: ${{ inputs.again }}
        run: |
          flags=(--json)
          if [ "$AGAIN" = true ]; then flags+=(--all); fi
          matrix=$(docbuild plan "${flags[@]}" -- "${PATTERN:-*}")
          echo "matrix=${matrix//$'\n'/}" >> "$GITHUB_OUTPUT"
          printf '### To build\n\n<pre>%s</pre>\n' "$matrix" >> "$GITHUB_STEP_SUMMARY"

  build:
    name: Build ${{ matrix.rev }}
    needs: plan
    if: contains(needs.plan.outputs.matrix, '"rev"')
    runs-on: ubuntu-latest
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: true # docbuild fetches what this checkout lacks
      - uses: astral-sh/setup-uv@c771a70e6277c0a99b617c7a806ffedaca235ff9 # v9.0.0
        with:
          enable-cache: false
      - name: Install docbuild
        env:
          # The package named docbuild on PyPI is another project.
          SOURCE: "${{ github.workspace }}"
        run: uv tool install --compile-bytecode "${SOURCE:?Set the repository variable DOCBUILD_SOURCE}"
      - uses: ./.github/actions/docs-setup # zizmor: ignore[self-repository]
        with:
          tag: ${{ matrix.rev }}
      - name: Build
        env:
          REV: ${{ matrix.rev }}
          NAME: ${{ matrix.name }}
        run: |
          docbuild html "refs/tags/$REV" --bundle "$RUNNER_TEMP/bundles/$NAME.zip"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        id: upload
        with:
          name: bundle-${{ matrix.name }}
          path: ${{ runner.temp }}/bundles
          if-no-files-found: error
          overwrite: true
          retention-days: 3

  publish:
    name: Publish those that built
    needs: build
    if: ${{ !cancelled() && needs.build.result != 'skipped' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write # to push the publishing branch
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: true # docbuild fetches what this checkout lacks
      - uses: astral-sh/setup-uv@c771a70e6277c0a99b617c7a806ffedaca235ff9 # v9.0.0
        with:
          enable-cache: false
      - name: Install docbuild
        env:
          # The package named docbuild on PyPI is another project.
          SOURCE: "${{ github.workspace }}"
        run: uv tool install --compile-bytecode "${SOURCE:?Set the repository variable DOCBUILD_SOURCE}"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: bundle-*
          merge-multiple: true
          path: ${{ runner.temp }}/bundles
      - name: Publish
        run: docbuild publish --push --from "$RUNNER_TEMP"/bundles/*.zip

  deploy:
    name: Deploy
    needs: publish
    if: ${{ !cancelled() && needs.publish.result == 'success' }}
    permissions:
      contents: read
      pages: write # to ask Pages to deploy the branch
    uses: ./.github/workflows/docs-pages.yml # zizmor: ignore[self-repository]
