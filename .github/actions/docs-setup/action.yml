# Your own steps. Each job that builds the docs runs them first, and `docbuild init` never rewrites this file.
# uv and docbuild are installed by then. A `run` step needs `shell`, and starts at the top of the repository.
name: Set up the docs' build
description: What this project's docs need before docbuild builds them

inputs:
  tag:
    description: The tag that the job will build, when that is not what is checked out
    default: ""

runs:
  using: composite
  steps:
    - name: Install system packages
      shell: bash
      env:
        PACKAGES: "" # such as "doxygen libhdf5-dev"
      run: |
        read -ra packages <<< "$PACKAGES"
        if [ -n "$PACKAGES" ]; then sudo apt-get update -q && sudo apt-get install -qy "${packages[@]}"; fi
