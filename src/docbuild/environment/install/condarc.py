"""Reads the user's conda and mamba settings: mirrors, channels that are not allowed, and proxies."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docbuild.environment.recipe import files
from docbuild.environment.recipe.conda_request import FORGE
from docbuild.text import load_yaml


@dataclass(frozen=True)
class Condarc:
    mirrors: dict[str, str]  #: Each channel's address. The empty name stands for the server of all others.
    defaults: list[str]
    allowed: list[str]
    denied: list[str]
    variables: dict[str, str]

    def allows(self, channel: str) -> bool:
        names = {channel, self.mirrors.get(channel), f"{self.mirrors.get('')}/{channel}"}
        return bool(not self.allowed or names & set(self.allowed)) and names.isdisjoint(self.denied)


def read() -> Condarc:
    data: dict[str, Any] = {}
    for file in _files():
        if os.path.isfile(file):
            data |= load_yaml(file, "bad-settings", "`conda = false` and `programs = []`")
    for key in ("channel_alias", "channels", "default_channels"):
        if value := os.environ.get(f"CONDA_{key.upper()}") or os.environ.get(f"MAMBA_{key.upper()}"):
            data[key] = value.split(",")

    def listed(*keys: str) -> list[str]:
        return [os.path.expandvars(item).rstrip("/") for item in files.strings(data, *keys)]

    mirrors = dict(zip([""], listed("channel_alias"), strict=False))
    mirrors |= zip([FORGE], (url for url in listed("channels") if url.endswith(f"/{FORGE}")), strict=False)
    for key, form in (
        ("custom_channels", "{}/{}"),
        ("custom_multichannels", "{}"),
        ("mirrored_channels", "{}"),
    ):
        mirrors |= {
            name: form.format(url, name) for name in files.table(data, key) for url in listed(key, name)[:1]
        }
    variables = {
        f"{kind.upper()}_PROXY": url for kind in ("http", "https") for url in listed("proxy_servers", kind)
    }
    if os.path.isfile(certificates := "".join(listed("ssl_verify"))):
        variables["SSL_CERT_FILE"] = certificates
    # Anaconda's own channels need a licence, so they are used only where the user names them.
    defaults = listed("default_channels") or [FORGE]
    return Condarc(mirrors, defaults, listed("allowlist_channels"), listed("denylist_channels"), variables)


def _files() -> list[Path]:
    """The one that prevails is last."""
    home, get = Path.home(), os.environ.get
    roots = [get("CONDA_ROOT"), get("CONDA"), get("MAMBA_ROOT_PREFIX")]
    config = Path(get("XDG_CONFIG_HOME") or home / ".config")
    folders = ["/etc/conda", *roots, config / "conda", home / ".conda", home, get("CONDA_PREFIX")]
    found = [
        Path(folder, name) for folder in folders if folder for name in (".condarc", "condarc", ".mambarc")
    ]
    return found + [Path(path) for path in (get("CONDARC"), get("MAMBARC")) if path]
