<% import "steps.yml" as steps with context %>
# Publishes the docs of each merge and each release.
# Runs may overlap: docbuild lands them all, and an older build never replaces a newer one.
# Each week it also compares the cached pages with Sphinx's own. On a difference it publishes those, and fails.
name: Docs

on:
  push:
    branches: [<< default_branch | quoted >>]
    tags: ["v[0-9]*", "**[0-9].[0-9]*", "**[0-9]_[0-9]*"]
  schedule:
    - cron: "43 4 * * 1"

<< steps.defaults() >>

jobs:
  publish:
    name: Build and publish
<< steps.publisher() >>
    steps:
<< steps.set_up() >>
<< steps.cache() >>
      - name: Publish
        if: github.event_name != 'schedule'
        run: docbuild publish --push
      - name: Verify and publish
        if: github.event_name == 'schedule'
        run: docbuild publish --verify --push
<< steps.cache("cache/save") >>
<< steps.deploy("success() || (failure() && github.event_name == 'schedule')") >>
