<% import "steps.yml" as steps with context %>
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

<< steps.defaults() >>

jobs:
  plan:
    name: Choose the tags
<< steps.read_only() >>
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
<< steps.set_up() >>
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
<< steps.read_only() >>
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
<< steps.set_up() >>
<< steps.own("${{ matrix.rev }}") >>
<% if latex_packages %>
      - name: Install LaTeX, for the PDF
        run: |
<< steps.latex() >>
<% endif %>
      - name: Build
        env:
          REV: ${{ matrix.rev }}
          NAME: ${{ matrix.name }}
        run: |
          docbuild html "refs/tags/$REV" --bundle "$RUNNER_TEMP/bundles/$NAME.zip"<< flags >>
<< steps.upload("bundle-${{ matrix.name }}") >>

  publish:
    name: Publish those that built
    needs: build
    if: ${{ !cancelled() && needs.build.result != 'skipped' }}
<< steps.publisher() >>
    steps:
<< steps.set_up() >>
<< steps.download() >>
      - name: Publish
        run: docbuild publish --push --from "$RUNNER_TEMP"/bundles/*.zip
<< steps.deploy("publish", "needs.publish.result == 'success'") >>
