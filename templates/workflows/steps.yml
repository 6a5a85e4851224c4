<# What the workflows share. Jinja's marks are <% %> and << >> here, as GitHub uses the usual ones. #>
<% macro defaults() %>
permissions: {}
<% if folder != "." %>

defaults:
  run:
    working-directory: << folder | quoted >>
<% endif %>
<% endmacro %>

<% macro set_up(ref=None) %>
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
<% if ref %>
          ref: << ref >>
<% endif %>
          persist-credentials: true # docbuild fetches what this checkout lacks
      - uses: astral-sh/setup-uv@c771a70e6277c0a99b617c7a806ffedaca235ff9 # v9.0.0
        with:
          enable-cache: false
      - name: Install docbuild
        env:
          # The package named docbuild on PyPI is another project.
          SOURCE: << source | quoted >>
        run: uv tool install --compile-bytecode "${SOURCE:?Set the repository variable DOCBUILD_SOURCE}"
<% endmacro %>

<% macro cache(action="cache") %>
      - uses: actions/<< action >>@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
<% if action == "cache/save" %>
        # The next merge must not start from the pages that were found wrong.
        if: failure() && github.event_name == 'schedule'
<% endif %>
        with:
<% if action == "cache" %>
          # GitHub gives this job no cache that a pull request wrote.
          path: ~/.cache/docbuild # zizmor: ignore[cache-poisoning]
<% else %>
          path: ~/.cache/docbuild
<% endif %>
<% if action == "cache/save" %>
          key: docbuild-${{ github.sha }}-${{ github.run_id }}
<% else %>
          key: docbuild-${{ github.sha }}
          restore-keys: docbuild-
<% endif %>
<% endmacro %>

<% macro upload(name) %>
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        id: upload
        with:
          name: << name >>
          path: ${{ runner.temp }}/bundles
          if-no-files-found: error
          overwrite: true
          retention-days: 3
<% endmacro %>

<% macro download() %>
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: bundle-*
          merge-multiple: true
          path: ${{ runner.temp }}/bundles
<% endmacro %>

<% macro read_only() %>
    runs-on: ubuntu-latest
    permissions:
      contents: read
<% endmacro %>

<% macro publisher() %>
    runs-on: ubuntu-latest
    permissions:
      contents: write # to push the publishing branch
<% if pages %>
      pages: write # to ask Pages to deploy it
<% endif %>
<% endmacro %>

<% macro deploy(when=None) %>
<% if pages %>
      # A push with this job's token may start no deployment. Pages queues these requests and
      # deploys the branch's tip, so runs that overlap cannot put an older site back.
      - name: Deploy to GitHub Pages
<% if when %>
        if: << when >>
<% endif %>
        uses: actions/github-script@ed597411d8f924073f98dfc5c65a23a2325f34cd # v8.0.0
        with:
          script: |
            try {
              await github.request("POST /repos/{owner}/{repo}/pages/builds", context.repo);
            } catch (error) {
              if (error.status !== 404) throw error;
              core.warning("Pages is off. Under Settings > Pages, deploy from the publishing branch.");
            }
<% endif %>
<% endmacro %>
