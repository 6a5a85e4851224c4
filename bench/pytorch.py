"""Makes a repository of PyTorch's docs and its wheel's Python files, and an environment, for merge.py."""

import argparse
import os
import shutil
from pathlib import Path

import uv
from harness import IDENTITY, commit, run

PACKAGES = ["numpy", "matplotlib", "tensorboard", "pyyaml", "sphinx==7.4.*", "pytorch-sphinx-theme"]
PACKAGES += ["sphinxcontrib-katex", "sphinx-copybutton", "myst-parser"]
# sphinx-panels and `add_stylesheet` need an older Sphinx, pre-rendering node, and intersphinx a network.
CONF = """
extensions.remove("sphinx_panels")
katex_prerender, intersphinx_mapping = False, {}
html_context = {"style": "css/theme.css"}
"""
SETTINGS = 'docs = "docs/source"\nallow-failed-imports = true\n'


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="PyTorch's source at v2.6.0; only `docs` is read")
    parser.add_argument("folder", type=Path, help="gets `repo` and `venv`")
    options = parser.parse_args()
    repo, venv = (options.folder.resolve() / name for name in ("repo", "venv"))
    run(uv.find_uv_bin(), "venv", "--clear", "-p", "3.11", venv)
    run(uv.find_uv_bin(), "pip", "install", "--compile", "-p", venv, "torch==2.6.0", *PACKAGES)
    (installed,) = venv.glob("lib/*/site-packages/torch")
    binaries = installed.rename(installed.with_name("torch-binaries"))
    shutil.copytree(binaries, repo / "torch", ignore=lambda _, names: [*filter(is_built, names)])
    for path in binaries.iterdir():
        if is_built(path.name) and path.name != "__pycache__":
            (repo / "torch" / path.name).symlink_to(path)
    shutil.copytree(options.source / "docs/source", repo / "docs/source")
    conf = repo / "docs/source/conf.py"
    conf.write_text(conf.read_text().replace("app.add_stylesheet", "None") + CONF)
    (repo / "pyproject.toml").write_text('[project]\nname = "torch"\nversion = "2.6.0"\n')
    (repo / "docbuild.toml").write_text(SETTINGS)
    os.environ.update(IDENTITY)
    run("git", "init", "-b", "main", cwd=repo)
    commit(repo)


def is_built(name):
    return name in ("lib", "bin", "include", "share", "test", "__pycache__") or name.endswith(".so")


if __name__ == "__main__":
    main()
