# Publishes the docs of each merge and each release.
# Runs may overlap: docbuild lands them all, and an older build never replaces a newer one.
# A tag made with GITHUB_TOKEN starts no workflow: call this one with that tag, or wait for the daily run.
# Each week it also compares the cached pages with Sphinx's own. On a difference it publishes those, and fails.
name: Docs

on:
  push:
    branches: ["main"]
    tags: ["v[0-9]*", "**[0-9].[0-9]*", "**[0-9]_[0-9]*"]
  schedule:
    - cron: "43 4 * * 1"
    - cron: "43 4 * * 0,2-6"
  workflow_dispatch:
    inputs:
      tag:
        description: The tag to publish, instead of the ref that this runs on
        type: string
        default: ""
      new-releases:
        description: Without a tag, also publish the releases that are newer than the site's newest
        type: boolean
        default: true
  workflow_call:
    inputs:
      tag:
        description: The tag to publish, instead of the ref that this runs on
        type: string
        default: ""
      new-releases:
        description: Without a tag, also publish the releases that are newer than the site's newest
        type: boolean
        default: true

permissions: {}

jobs:
  publish:
    name: Build and publish
    # A caller may be running on code that is not merged yet, and this job can write.
    if: >-
      !startsWith(github.ref, 'refs/pull/') && !startsWith(github.ref, 'refs/heads/gh-readonly-queue/')
    runs-on: ubuntu-latest
    permissions:
      contents: write # to push the publishing branch
    env:
      DOCBUILD_CACHE_SIZE: 2GB
    outputs:
      cached: ${{ steps.cache.outputs.fits }}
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
          tag: ${{ inputs.tag }}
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
      - name: Publish
        id: publish
        env:
          TAG: ${{ inputs.tag }}
          VERIFY: ${{ github.event.schedule == '43 4 * * 1' || '' }}
        run: |
          docbuild publish --push ${VERIFY:+--verify} ${TAG:+"refs/tags/${TAG#refs/tags/}"}
      - name: Publish new releases
        if: >-
          !cancelled() && steps.publish.outcome != 'skipped' && !inputs.tag
          && (github.event_name == 'schedule' || inputs.new-releases)
        run: |
          new=$(docbuild plan --new)
          refs=()
          while read -r tag; do refs+=("refs/tags/$tag"); done <<< "$new"
          if [ -n "$new" ]; then docbuild publish --push --keep-going "${refs[@]}"; fi
      - name: Measure the cache
        id: cache
        # Other refs could not read a tag's cache. After a failure too: the next merge must not start from
        # pages that were found wrong. Trimming spares the last hour's work, so it can exceed its limit.
        if: >-
          !cancelled() && steps.publish.outcome != 'skipped'
          && github.ref == format('refs/heads/{0}', 'main')
        env:
          KEY: docbuild.
        shell: python
        run: |
          import hashlib, json, os, pathlib, subprocess

          cache = json.loads(subprocess.check_output(["docbuild", "cache", "info", "--json"]))
          seals = sorted(pathlib.Path(cache["folder"]).glob("*/environments/*/sealed.json"))
          made = hashlib.sha256(repr([(seal.parent.name, int(seal.stat().st_mtime)) for seal in seals]).encode())
          if cache["bytes"] <= 1.5 * cache["limit"]:
              with open(os.environ["GITHUB_OUTPUT"], "a") as output:
                  print("fits=true", file=output)
                  if seals:
                      print(f"environments=environments.{os.environ['KEY']}{made.hexdigest()[:16]}", file=output)
          else:
              size = f"{cache['bytes'] / 1e9:.1f} GB"
              print(f"::warning::The cache holds {size} and is not saved. Raise DOCBUILD_CACHE_SIZE to keep it.")
      - uses: actions/cache/save@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
        if: ${{ !cancelled() && steps.cache.outputs.fits == 'true' }}
        with:
          path: |
            ~/.cache/docbuild/*/*
            !~/.cache/docbuild/*/environments
          key: docbuild.${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/cache/save@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
        # They are large, and seldom change.
        if: >-
          !cancelled() && steps.cache.outputs.environments
          && steps.cache.outputs.environments != steps.environments.outputs.cache-matched-key
        with:
          path: ~/.cache/docbuild/*/environments
          key: ${{ steps.cache.outputs.environments }}

  tidy:
    name: Remove older caches
    needs: publish
    if: ${{ !cancelled() && needs.publish.outputs.cached == 'true' }}
    runs-on: ubuntu-latest
    permissions:
      actions: write # to delete caches; none of the project's code runs here
    steps:
      - name: Keep the newest
        env:
          TOKEN: ${{ github.token }}
          KEY: docbuild.
        shell: python
        working-directory: .
        run: |
          import json, os
          from urllib.parse import urlencode
          from urllib.request import Request, urlopen

          def api(path, method="GET"):
              url = "{GITHUB_API_URL}/repos/{GITHUB_REPOSITORY}/".format_map(os.environ) + path
              headers = {"Authorization": "Bearer " + os.environ["TOKEN"]}
              return urlopen(Request(url, headers=headers, method=method), timeout=60)

          try:
              for key in (os.environ["KEY"], f"environments.{os.environ['KEY']}"):
                  query = {"key": key, "ref": os.environ["GITHUB_REF"], "sort": "created_at"}
                  found = json.load(api(f"actions/caches?{urlencode(query)}&direction=desc&per_page=100"))
                  for cache in found["actions_caches"][1:]:
                      api(f"actions/caches/{cache['id']}", "DELETE")
          except OSError as error:  # Such as when another run removed it first.
              print(f"::notice::Older caches are left for the next run to remove: {error}")

  deploy:
    name: Deploy
    needs: publish
    if: ${{ !cancelled() && needs.publish.result != 'skipped' }}
    permissions:
      contents: read
      pages: write # to ask Pages to deploy the branch
    uses: ./.github/workflows/docs-pages.yml # zizmor: ignore[self-repository]
