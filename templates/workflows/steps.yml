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

<% macro own(tag=None) %>
      - uses: ./<< setup_action >> # zizmor: ignore[self-repository]
<% if tag %>
        with:
          tag: << tag >>
<% endif %>
<% endmacro %>

<% macro latex(condition="") %>
          if ! command -v latexmk<< condition >>; then
            sudo apt-get update -q
            sudo apt-get install -qy --no-install-recommends << latex_packages >>
          fi
<% endmacro %>

<% macro cache(action) %>
      - uses: actions/cache/<< action >>@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
<% endmacro %>

<% macro all_but_environments() %>
            ~/.cache/docbuild/*/*
            !~/.cache/docbuild/*/environments
<% endmacro %>

<% macro restore_cache() %>
<< cache("restore") >>
        with:
          # GitHub gives a branch or a tag no cache that a pull request wrote.
          path: | # zizmor: ignore[cache-poisoning]
<< all_but_environments() >>
          restore-keys: << cache_key >>
          key: << cache_key >>${{ github.run_id }}-${{ github.run_attempt }}
<< cache("restore") >>
        id: environments
        with:
          path: ~/.cache/docbuild/*/environments # zizmor: ignore[cache-poisoning]
          restore-keys: environments.<< cache_key >>
          key: environments.<< cache_key >>
<% endmacro %>

<% macro save_cache() %>
<< cache("save") >>
        if: ${{ !cancelled() && steps.cache.outputs.fits == 'true' }}
        with:
          path: |
<< all_but_environments() >>
          key: << cache_key >>${{ github.run_id }}-${{ github.run_attempt }}
<< cache("save") >>
        # They are large, and seldom change.
        if: >-
          !cancelled() && steps.cache.outputs.environments
          && steps.cache.outputs.environments != steps.environments.outputs.cache-matched-key
        with:
          path: ~/.cache/docbuild/*/environments
          key: ${{ steps.cache.outputs.environments }}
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
<% endmacro %>

<% macro deploy(needs, when) %>
<% if pages %>

  deploy:
    name: Deploy
    needs: << needs >>
    if: ${{ !cancelled() && << when >> }}
    permissions:
      contents: read
      pages: write # to ask Pages to deploy the branch
    uses: ./.github/workflows/<< names["docs-pages.yml"] >> # zizmor: ignore[self-repository]
<% endif %>
<% endmacro %>

<# The start of a step's Python script that talks to GitHub. #>
<% macro api() %>
          def api(path, method="GET"):
              url = "{GITHUB_API_URL}/repos/{GITHUB_REPOSITORY}/".format_map(os.environ) + path
              headers = {"Authorization": "Bearer " + os.environ["TOKEN"]}
              return urlopen(Request(url, headers=headers, method=method), timeout=60)
<% endmacro %>
