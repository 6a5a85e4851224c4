# Publishes the docs of each merge and each release.
# Runs may overlap: docbuild lands them all, and an older build never replaces a newer one.
# Each week it also compares the cached pages with Sphinx's own. On a difference it publishes those, and fails.
name: Docs

on:
  push:
    branches: ["main"]
    tags: ["v[0-9]*", "**[0-9].[0-9]*", "**[0-9]_[0-9]*"]
  schedule:
    - cron: "43 4 * * 1"

permissions: {}

jobs:
  publish:
    name: Build and publish
    runs-on: ubuntu-latest
    permissions:
      contents: write # to push the publishing branch
      pages: write # to ask Pages to deploy it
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
      - uses: actions/cache@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
        with:
          # GitHub gives this job no cache that a pull request wrote.
          path: ~/.cache/docbuild # zizmor: ignore[cache-poisoning]
          key: docbuild-${{ github.sha }}
          restore-keys: docbuild-
      - name: Publish
        if: github.event_name != 'schedule'
        run: docbuild publish --push
      - name: Verify and publish
        if: github.event_name == 'schedule'
        run: docbuild publish --verify --push
      - uses: actions/cache/save@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
        # The next merge must not start from the pages that were found wrong.
        if: failure() && github.event_name == 'schedule'
        with:
          path: ~/.cache/docbuild
          key: docbuild-${{ github.sha }}-${{ github.run_id }}
      # A push with this job's token may start no deployment. Pages queues these requests and
      # deploys the branch's tip, so runs that overlap cannot put an older site back.
      - name: Deploy to GitHub Pages
        if: success() || (failure() && github.event_name == 'schedule')
        uses: actions/github-script@ed597411d8f924073f98dfc5c65a23a2325f34cd # v8.0.0
        with:
          script: |
            try {
              await github.request("POST /repos/{owner}/{repo}/pages/builds", context.repo);
            } catch (error) {
              if (error.status !== 404) throw error;
              core.warning("Pages is off. Under Settings > Pages, deploy from the publishing branch.");
            }
