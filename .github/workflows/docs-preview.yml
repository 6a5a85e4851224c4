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
  group: docs-preview-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

permissions: {}

jobs:
  build:
    name: Build and check
    if: github.event.action != 'closed'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      upload: ${{ steps.upload.outcome }}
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
      - uses: actions/cache/restore@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
        with:
          # GitHub gives a branch or a tag no cache that a pull request wrote.
          path: | # zizmor: ignore[cache-poisoning]
            ~/.cache/docbuild/*/*
            !~/.cache/docbuild/*/environments
          restore-keys: docbuild.
          key: docbuild.${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/cache/restore@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
        id: environments
        with:
          path: ~/.cache/docbuild/*/environments # zizmor: ignore[cache-poisoning]
          restore-keys: environments.docbuild.
          key: environments.docbuild.
      - name: Build
        run: |
          docbuild html HEAD --bundle "$RUNNER_TEMP/bundles/preview.zip"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        id: upload
        with:
          name: bundle-preview
          path: ${{ runner.temp }}/bundles
          if-no-files-found: error
          overwrite: true
          retention-days: 3
      - name: Show what readers will see change
        # The base may not build, or have no docs yet; that is not this pull request's fault.
        continue-on-error: true
        run: |
          docbuild diff --markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Check
        run: |
          docbuild check

  publish:
    name: Publish the preview
    needs: build
    if: >-
      !cancelled() && needs.build.outputs.upload == 'success'
      && github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: write # to push the publishing branch
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: refs/heads/${{ github.event.repository.default_branch }}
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
        env:
          NUMBER: ${{ github.event.pull_request.number }}
        run: docbuild publish --push --name "pr-$NUMBER" --from "$RUNNER_TEMP/bundles/preview.zip"

  remove:
    name: Remove the preview
    if: github.event.action == 'closed' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: write # to push the publishing branch
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: refs/heads/${{ github.event.repository.default_branch }}
          persist-credentials: true # docbuild fetches what this checkout lacks
      - uses: astral-sh/setup-uv@c771a70e6277c0a99b617c7a806ffedaca235ff9 # v9.0.0
        with:
          enable-cache: false
      - name: Install docbuild
        env:
          # The package named docbuild on PyPI is another project.
          SOURCE: "${{ github.workspace }}"
        run: uv tool install --compile-bytecode "${SOURCE:?Set the repository variable DOCBUILD_SOURCE}"
      - name: Remove
        env:
          NUMBER: ${{ github.event.pull_request.number }}
        run: docbuild delete --push --missing-ok "pr-$NUMBER"

  deploy:
    name: Deploy
    needs: [publish, remove]
    if: ${{ !cancelled() && (needs.publish.result == 'success' || needs.remove.result == 'success') }}
    permissions:
      contents: read
      pages: write # to ask Pages to deploy the branch
    uses: ./.github/workflows/docs-pages.yml # zizmor: ignore[self-repository]
