<% import "steps.yml" as steps with context %>
# Publishes the docs of each merge and each release.
# Runs may overlap: docbuild lands them all, and an older build never replaces a newer one.
name: Docs

on:
  push:
    branches: [<< default_branch | quoted >>]
    tags: ["v[0-9]*", "**[0-9].[0-9]*", "**[0-9]_[0-9]*"]

<< steps.defaults() >>

jobs:
  publish:
    name: Build and publish
<< steps.publisher() >>
    steps:
<< steps.set_up() >>
<< steps.cache() >>
      - name: Publish
        run: docbuild publish --push
<< steps.deploy() >>
