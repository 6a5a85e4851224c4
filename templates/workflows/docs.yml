<% import "steps.yml" as steps with context %>
<% set on_default = "github.ref == format('refs/heads/{0}', " ~ default_branch | literal ~ ")" %>
# Publishes the docs of each merge and each release.
# Runs may overlap: docbuild lands them all, and an older build never replaces a newer one.
# A tag made with GITHUB_TOKEN starts no workflow: call this one with that tag, or wait for the daily run.
# Each week it also compares the cached pages with Sphinx's own. On a difference it publishes those, and fails.
name: Docs

on:
  push:
    branches: [<< default_branch | pattern | quoted >>]
    tags: [<< tags | map("quoted") | join(", ") >>]
  schedule:
    - cron: "43 4 * * 1"
    - cron: "43 4 * * 0,2-6"
<% for event in ("workflow_dispatch", "workflow_call") %>
  << event >>:
    inputs:
      tag:
        description: The tag to publish, instead of the ref that this runs on
        type: string
        default: ""
      new-releases:
        description: Without a tag, also publish the releases that are newer than the site's newest
        type: boolean
        default: true
<% endfor %>

<< steps.defaults() >>

jobs:
  publish:
    name: Build and publish
    # A caller may be running on code that is not merged yet, and this job can write.
    if: >-
      !startsWith(github.ref, 'refs/pull/') && !startsWith(github.ref, 'refs/heads/gh-readonly-queue/')
<< steps.publisher() >>
    env:
      DOCBUILD_CACHE_SIZE: 2GB
    outputs:
      cached: ${{ steps.cache.outputs.fits }}
    steps:
<< steps.set_up() >>
<< steps.own("${{ inputs.tag }}") >>
<< steps.restore_cache() >>
<% if adopt %>
      - name: Take over what the branch holds
        # Only the first run has anything to do. After it, this step can go.
        run: docbuild adopt --push
<% endif %>
<% if latex_packages %>
      - name: Install LaTeX, if a release's PDF is due
        if: github.ref_type == 'tag' || inputs.tag || inputs.new-releases || github.event_name == 'schedule'
        env:
          NAMED: ${{ github.ref_type == 'tag' || inputs.tag || '' }}
        run: |
<< steps.latex(' && [ -n "${NAMED:-$(docbuild plan --new)}" ]') >>
<% endif %>
      - name: Publish
        id: publish
        env:
          TAG: ${{ inputs.tag }}
          VERIFY: ${{ github.event.schedule == '43 4 * * 1' || '' }}
        run: |
          docbuild publish --push ${VERIFY:+--verify} ${TAG:+"refs/tags/${TAG#refs/tags/}"}<< flags >>
      - name: Publish new releases
        if: >-
          !cancelled() && steps.publish.outcome != 'skipped' && !inputs.tag
          && (github.event_name == 'schedule' || inputs.new-releases)
        run: |
          new=$(docbuild plan --new)
          refs=()
          while read -r tag; do refs+=("refs/tags/$tag"); done << '<<<' >> "$new"
          if [ -n "$new" ]; then docbuild publish --push --keep-going "${refs[@]}"<< flags >>; fi
      - name: Measure the cache
        id: cache
        # Other refs could not read a tag's cache. After a failure too: the next merge must not start from
        # pages that were found wrong. Trimming spares the last hour's work, so it can exceed its limit.
        if: >-
          !cancelled() && steps.publish.outcome != 'skipped'
          && << on_default >>
        env:
          KEY: << cache_key >>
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
<< steps.save_cache() >>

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
          KEY: << cache_key >>
        shell: python
        working-directory: .
        run: |
          import json, os
          from urllib.parse import urlencode
          from urllib.request import Request, urlopen

<< steps.api() >>

          try:
              for key in (os.environ["KEY"], f"environments.{os.environ['KEY']}"):
                  query = {"key": key, "ref": os.environ["GITHUB_REF"], "sort": "created_at"}
                  found = json.load(api(f"actions/caches?{urlencode(query)}&direction=desc&per_page=100"))
                  for cache in found["actions_caches"][1:]:
                      api(f"actions/caches/{cache['id']}", "DELETE")
          except OSError as error:  # Such as when another run removed it first.
              print(f"::notice::Older caches are left for the next run to remove: {error}")
<< steps.deploy("publish", "needs.publish.result != 'skipped'") >>
