# What commit 7bde612 offered to programs. Later releases may add to it; nothing here may change or go.

# `arguments` has each way to fill a command's arguments. A flag is listed under all of its spellings, and with
# a valid value if it takes one. Every command also has -h and --help, and docbuild itself has --version.
commands:
  html:
    arguments: ["", "v1.0"]
    flags:
      [-o/--output out, --open, --clean, --verify, --bundle docs.zip, --json, -j/--jobs 2, --strict,
       --venv env, -v/--verbose]
  serve:
    arguments: [""]
    flags:
      [--host localhost, --port 0, --open, --published, --branch pages, --remote upstream, --prefix docs,
       -j/--jobs 2, --strict, --venv env, -v/--verbose]
  publish:
    arguments: ["", "v1.0", "v1.* main"]
    flags:
      [--name dev, --alias latest, --force, --keep-going, --from docs.zip, -j/--jobs 2, --strict, --venv env,
       --push, --dry-run, --branch pages, --remote upstream, --prefix docs, --json, -v/--verbose]
  republish:
    arguments: ["1.0", "1.0 main"]
    flags:
      [--all, --refresh, --keep-going, -j/--jobs 2, --strict, --venv env, --push, --dry-run, --branch pages,
       --remote upstream, --prefix docs, --json, -v/--verbose]
  plan:
    arguments: ["", "v1.*", "v1.* v2.*"]
    flags: [--all, --branch pages, --remote upstream, --prefix docs, --json, -v/--verbose]
  list:
    arguments: [""]
    flags: [--branch pages, --remote upstream, --prefix docs, --json, -v/--verbose]
  alias:
    arguments: ["lts 1.0"]
    flags: [--push, --dry-run, --branch pages, --remote upstream, --prefix docs, --json, -v/--verbose]
  delete:
    arguments: ["1.0", "1.0 lts"]
    flags:
      [--missing-ok, --push, --dry-run, --branch pages, --remote upstream, --prefix docs, --json,
       -v/--verbose]
  rollback:
    arguments: ["1.0"]
    flags: [--push, --dry-run, --branch pages, --remote upstream, --prefix docs, --json, -v/--verbose]
  prune:
    arguments: [""]
    flags:
      [--keep 0, --previews, --squash, --push, --dry-run, --branch pages, --remote upstream, --prefix docs,
       --json, -v/--verbose]
  adopt:
    arguments: [""]
    flags:
      [--force, --push, --dry-run, --branch pages, --remote upstream, --prefix docs, --json, -v/--verbose]
  restamp:
    arguments: ["1.0", "1.0 main"]
    flags: [--all, --push, --dry-run, --branch pages, --remote upstream, --prefix docs, --json, -v/--verbose]
  check:
    arguments: ["", "v1.0"]
    flags:
      ["--only links,terms", --update-baseline, --compare-output, --json, -j/--jobs 2, --strict, --venv env,
       -v/--verbose]
  diff:
    arguments: ["", "v1.0", "v1.0 main"]
    flags:
      [--published, --markdown, --html report.html, --json, --branch pages, --remote upstream, --prefix docs,
       -j/--jobs 2, --strict, --venv env, -v/--verbose]
  init:
    arguments: [""]
    flags:
      [--github, "--source https://example.org/docbuild.git", --json, -j/--jobs 2, --strict, --venv env,
       -v/--verbose]
  cache info:
    arguments: [""]
    flags: [--json]
  cache clear:
    arguments: [""]
    flags: [--json]

# Each of `values` must be accepted and read as it is written. `overrides` says that the key may also stand in
# an [[overrides]] table, beside `versions`.
settings:
  docs: {default: null, values: [doc/source], overrides: true}
  modules: {default: [], values: [[shapes, shapes.solids]], overrides: true}
  theme: {default: pytorch_sphinx_theme, values: [furo], overrides: true}
  builder: {default: null, values: [html, dirhtml], overrides: true}
  python: {default: null, values: ["3.7", "3.12.1"], overrides: true}
  install: {default: null, values: [["-r docs/requirements.txt", ".[plot]", "..."], []], overrides: true}
  resolve-date: {default: null, values: ["2021-03-01", "2021-03-01T12:00:00Z", today], overrides: true}
  prepare: {default: [], values: [[make api, python docs/tables.py]], overrides: true}
  env: {default: {}, values: [{MPLBACKEND: agg}], overrides: true}
  pass-env: {default: [], values: [[API_TOKEN, AWS_*]], overrides: true}
  sphinx: {default: {}, values: [{nitpicky: true, html_theme_options: {depth: 2}}], overrides: true}
  allow-failed-imports: {default: false, values: [true, false], overrides: true}
  timeout: {default: 14400, values: [60], overrides: true}
  branch: {default: gh-pages, values: [site/pages]}
  remote: {default: origin, values: [upstream, "https://example.org/site.git"]}
  prefix: {default: "", values: [docs/shapes]}
  url: {default: null, values: ["https://example.org/shapes/"]}
  name: {default: "{version}", values: ["v{version}", "{major}.{minor}.{patch}", "{major}.{minor}.{micro}"]}
  stamp: {default: inline, values: [inline, shared]}
  aliases: {default: copy, values: [copy, redirect]}
  head: {default: "", values: ['<meta name="counted">']}
  redirects: {default: {}, values: [{"api.html#gesv": "linalg.html#solve", chat.html: "https://example.org/"}]}
  templates: {default: null, values: [docs/_site]}
  check.ignore: {default: [], values: [[shapes.compat, shapes.*.legacy_*]]}
  check.terms: {default: {}, values: [{data set: dataset}]}
  check.output: {default: false, values: [true, false]}
  check.timeout: {default: 20, values: [5]}

checks: [warnings, coverage, docstrings, examples, links, insecure, terms]

variables:
  [DOCBUILD_CACHE_DIR, DOCBUILD_CACHE_SIZE, UV_DEFAULT_INDEX, UV_INDEX, PIP_INDEX_URL, PIP_EXTRA_INDEX_URL,
   UV_PYTHON_DOWNLOADS, CI, GITHUB_ACTIONS, GITHUB_STEP_SUMMARY, GITHUB_REF, GITHUB_SHA, GITHUB_BASE_REF,
   GITHUB_EVENT_PATH, CI_COMMIT_SHA, CI_COMMIT_TAG, CI_COMMIT_BRANCH, CI_COMMIT_REF_NAME, CI_DEFAULT_BRANCH,
   CI_MERGE_REQUEST_IID, CI_MERGE_REQUEST_TARGET_BRANCH_NAME, CI_EXTERNAL_PULL_REQUEST_IID]

# What --json prints. A list shows the shape of its items, `*` stands for any key, and `?` allows null.
json:
  html:
    stamp: string
    commit: string
    folder?: string
    bundle?: string
    pages: integer
    warnings: &warnings
      - path: string
        line?: integer
        message: string
    rebuilt: {"*": string}
    seconds: number
  init: {written: [string]}
  cache info:
    folder: string
    bytes: integer
    limit: integer
    kinds: {"*": {entries: integer, bytes: integer}}
  cache clear: {removed: integer, bytes: integer, in_use: integer}
  publish: &publication
    <<: &outcome
      branch: string
      changed: boolean
      commit?: string
      pushed: boolean
      dry_run: boolean
    versions:
      - name: string
        commit: string
        status: string
        stamp?: string
        reason: string
        pages: integer
        changes: &changes {added: [string], changed: [string], removed: [string]}
        warnings: *warnings
        error?: &error {code: string, cause: string, remedy: string}
        log?: string
  republish: *publication
  plan: {include: [{rev: string, name: string}]}
  list:
    - name: string
      version: string
      commit?: string
      aliases: [string]
  alias: &managed {<<: *outcome, summary: string, names: [string]}
  delete: *managed
  rollback: *managed
  restamp: *managed
  prune: *managed
  adopt: *managed
  check: [{check: string, path: string, line: integer, message: string}]
  diff:
    pages: *changes
    api: *changes
    renamed: {"*": string}
    signatures: {"*": {old: string, new: string}}
    broken: [string]
    redirects: {"*": string}
  any failure: {error: *error}

# Each error code with its exit status. Two of them have either status, depending on the cause.
errors:
  access-denied: 1
  ambiguous-revision: 2
  ambiguous-tags: 2
  bad-baseline: 1
  bad-branch: 2
  bad-bundle: 1
  bad-cache-size: 2
  bad-name: 2
  bad-path: 1
  bad-requirements: 1
  bad-settings: 2
  bad-source: 2
  bad-template: 2
  bad-venv: 2
  branch-busy: 1
  branch-checked-out: 1
  bug: 3
  build-crashed: 1
  build-failed: 1
  builds-failed: 1
  cannot-listen: 1
  damaged-manifest: 1
  damaged-record: [1, 2]
  docs-ambiguous: 2
  docs-missing: 2
  file-too-large: 1
  git-failed: 1
  git-too-old: 1
  import-failed: 1
  index-unreachable: 1
  install-failed: 1
  library-build-failed: 1
  library-import: 1
  missing-package: 1
  name-needed: 2
  name-taken: 2
  newer-baseline: 1
  newer-bundle: 1
  newer-manifest: 1
  no-commit: 2
  no-merge-base: 2
  no-previous: 1
  no-remote: 2
  no-repository: 2
  no-templates: 2
  not-adopted: 1
  not-built: 1
  nothing-published: 1
  nothing-to-adopt: 1
  nothing-to-prune: 2
  one-revision: 2
  output-not-ours: 2
  path-taken: [1, 2]
  port-taken: 1
  prepare-failed: 1
  program-missing: 1
  push-refused: 1
  python-missing: 1
  python-too-old: 1
  remote-unreachable: 1
  source-branch: 2
  source-unreachable: 1
  stable-follows: 1
  submodule-missing: 1
  system-error: 1
  timeout: 1
  too-many-versions: 1
  unknown-check: 2
  unknown-commit: 1
  unknown-revision: 2
  unknown-version: 1
  unpushed-conflict: 1
  unresolvable: 1
  usage: 2
  verify-failed: 1
  warnings: 1
  wrong-library: 1

# docbuild.api: how each function, and each class that programs make, is called.
signatures:
  adopt: (project, *, force=False, how=ChangeOptions())
  alias: (project, name, version, *, how=ChangeOptions())
  build_html: (project, ref=None, *, folder=None, bundle=None, verify=False, options=None)
  check: (project, ref=None, options=None, *, only=(), update_baseline=False)
  delete: (project, names, *, missing_ok=False, how=ChangeOptions())
  diff: (project, old=None, new=None, options=None)
  diff_published: (project, old, new)
  init: (project, options=None)
  list_versions: (project)
  open_project: (folder='.', **flags)
  plan: (project, patterns=(), *, include_published=False)
  prune: (project, *, keep=None, previews=False, squash=False, how=ChangeOptions())
  publish: (project, revisions=(), *, how=ChangeOptions(), placement=Placement(), options=BuildOptions())
  publish_bundles: (project, paths, *, how=ChangeOptions(), placement=Placement())
  republish:
    (project, names=None, *, refresh=False, keep_going=False, how=ChangeOptions(), options=BuildOptions())
  restamp: (project, names=None, *, how=ChangeOptions())
  rollback: (project, name, *, how=ChangeOptions())
  write_workflows: (project, source=None)
  BuildOptions: (jobs=None, strict=False, venv=None, clean=False)
  ChangeOptions: (push=False, dry_run=False)
  DocbuildError: (code, cause, remedy, details='')
  Placement: (name=None, aliases=(), force=False, keep_going=False)
  UsageError: (code, cause, remedy, details='')

# docbuild.api: the fields, properties and methods of each class.
attributes:
  ApiObject: [name, kind, signature, summary, page, anchored]
  BuildOptions: [jobs, strict, venv, clean, processes]
  BuildWarning: [path, line, message]
  ChangeOptions: [push, dry_run]
  Changes:
    [old, new, pages_added, pages_removed, pages_changed, api_added, api_removed, api_changed, renamed,
     broken, redirects, as_json()]
  CheckResult: [findings, accepted, fixed]
  DocbuildError: [code, cause, remedy, details, status]
  Entry:
    [name, kind, version, stamp, commit, ref, date, aliases, origin, shared, size, digest, title, properties,
     release]
  Finding: [path, line, check, message, identity]
  Html: [stamp, commit, folder, bundle, pages, warnings, rebuilt]
  Managed: [summary, names, outcome]
  Outcome: [branch, changed, commit, pushed, dry_run]
  PageChange: [path, title, passages, count()]
  PageChanges: [added, changed, removed]
  Placement: [name, aliases, force, keep_going]
  Project: [git, folder, settings, root]
  Publication: [versions, outcome, failed]
  UsageError: [code, cause, remedy, details, status]
  VersionResult: [name, commit, status, stamp, reason, pages, changes, warnings, error, log]
