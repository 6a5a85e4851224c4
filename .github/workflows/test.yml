# Lints and tests docbuild.
name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

jobs:
  test:
    name: Python ${{ matrix.python }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: ${{ matrix.python }}
      - run: bash .ci/run

  system:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include:
          # These tests need no POSIX shell, signal, symbolic link or page cache.
          - name: Windows
            runner: windows-latest
            tests: >-
              --deselect tests/source/test_checkouts.py::test_refresh_follows_any_edits
              tests/render/test_html.py::test_warnings_name_the_users_own_lines
              tests/render/test_html.py::test_the_output_folder_holds_only_what_docbuild_wrote
          # These need no /proc, browser, or file system that tells upper case from lower.
          - name: macOS
            runner: macos-latest
            tests: >-
              tests/environment/test_environments.py
              tests/publishing/test_manage.py
              tests/publishing/test_races.py
              tests/publishing/test_signing.py
              tests/render/test_exact.py
              tests/render/test_html.py
              tests/review/test_check.py
          - name: Git 3.0's defaults
            runner: ubuntu-latest
            git-3: "1"
            tests: >-
              tests/publishing/test_formats.py
              tests/publishing/test_manage.py
              tests/publishing/test_races.py
              tests/publishing/test_signing.py
              tests/released/test_stored_data.py
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.13"
      - run: |
          python -m pip install uv
          uv venv
          uv pip install --editable . --group dev
      - env:
          GIT_3_DEFAULTS: ${{ matrix.git-3 }}
          TESTS: ${{ matrix.tests }}
        run: |
          read -ra more <<<"$TESTS"
          uv run --no-project python -m pytest -n 2 --dist loadfile "${more[@]}" \
            tests/test_git_3.py tests/test_systems.py tests/source tests/environment/test_cache.py \
            tests/publishing/test_commands.py tests/publishing/test_publish.py
