<% import "steps.yml" as steps with context %>
<# The site's settings come from the checkout, and a pull request's base may be old. #>
<% set base = "refs/heads/${{ github.event.repository.default_branch }}" %>
<% set own = "github.event.pull_request.head.repo.full_name == github.repository" %>
# Checks the docs of each pull request, and shows them at pr-NUMBER until it closes.
# The pull request's code runs only with a read-only token. A fork's docs are built but not published.
# In a merge queue it only builds and checks.
name: Preview docs

on:
  pull_request:
    types: [opened, reopened, synchronize, closed]
  merge_group:

# One group for each pull request, so that a late build cannot bring back a closed one's preview.
concurrency:
  group: docs-preview<< scope >>-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

<< steps.defaults() >>

jobs:
  build:
    name: Build and check
    if: github.event.action != 'closed'
<< steps.read_only() >>
    outputs:
      upload: ${{ steps.upload.outcome }}
    steps:
<< steps.set_up() >>
<< steps.own() >>
<< steps.restore_cache() >>
      - name: Build
        run: |
          docbuild html HEAD --bundle "$RUNNER_TEMP/bundles/preview.zip"<< flags >>
<< steps.upload("bundle-preview") >>
      - name: Show what readers will see change
        # The base may not build, or have no docs yet; that is not this pull request's fault.
        continue-on-error: true
        run: |
          docbuild diff --markdown<< lenient_flags >> >> "$GITHUB_STEP_SUMMARY"
      - name: Check
        run: |
          docbuild check<< lenient_flags >>

  publish:
    name: Publish the preview
    needs: build
    if: >-
      !cancelled() && needs.build.outputs.upload == 'success'
      && github.event_name == 'pull_request' && << own >>
<< steps.publisher() >>
    steps:
<< steps.set_up(base) >>
<< steps.download() >>
      - name: Publish
        env:
          NUMBER: ${{ github.event.pull_request.number }}
        run: docbuild publish --push --name "pr-$NUMBER" --from "$RUNNER_TEMP/bundles/preview.zip"

  remove:
    name: Remove the preview
    if: github.event.action == 'closed' && << own >>
<< steps.publisher() >>
    steps:
<< steps.set_up(base) >>
      - name: Remove
        env:
          NUMBER: ${{ github.event.pull_request.number }}
        run: docbuild delete --push --missing-ok "pr-$NUMBER"
<< steps.deploy("[publish, remove]", "(needs.publish.result == 'success' || needs.remove.result == 'success')") >>
