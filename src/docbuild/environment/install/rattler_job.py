"""Solves or installs conda packages. This script runs in the environment that has py-rattler.

It reads one request as JSON, and prints the answer. Addresses in both are without the user's mirrors,
so that no credentials are kept.
"""

import asyncio
import json
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

import rattler
from rattler import exceptions, shell

_PUBLIC = rattler.Channel("x").base_url.removesuffix("x/")
_FIELDS = (
    "name",
    "version",
    "build",
    "build_number",
    "subdir",
    "noarch",
    "size",
    "python_site_packages_path",
)


class Job:
    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request
        self.cache = Path(request["cache"])
        # pixi's settings may hold mirrors, proxies and logins too.
        self.client = rattler.Client.from_config(rattler.Config.load_from_default_locations("pixi"))

    def locate(self, place: str) -> str:
        """The URL of a channel, or of a file in one."""
        place = place.removeprefix(_PUBLIC)
        if "://" in place:
            return place
        mirrors = {"": _PUBLIC, **self.request["mirrors"]}
        name = max((name for name in mirrors if not name or f"{place}/".startswith(f"{name}/")), key=len)
        return f"{mirrors[name].rstrip('/')}/{place[len(name) :].lstrip('/')}".rstrip("/")

    async def solve(self) -> dict[str, Any]:
        request = self.request
        channels = {rattler.Channel(self.locate(name)).base_url: f"{name}/" for name in request["channels"]}

        def spec(text: str) -> str:
            channel, sign, rest = text.rpartition("::")
            return f"{self.locate(channel)}::{rest}" if sign else text

        records = await rattler.solve(
            list(channels),
            list(map(spec, request["specs"])),
            rattler.Gateway(self.cache / "repodata", client=self.client),
            virtual_packages=rattler.VirtualPackage.detect(),
            channel_priority=rattler.ChannelPriority["Strict" if request["strict"] else "Flexible"],
            exclude_newer=datetime.fromisoformat(request["date"]) if request["date"] else None,
            constraints=request["constraints"],
            timestamp_policy="allow-missing",
        )
        found = list(map(_plain, records))
        for record in found:
            if base := max(
                (base for base in channels if record["url"].startswith(base)), key=len, default=""
            ):
                record["url"] = channels[base] + record["url"].removeprefix(base)
        return {"records": found, "pypi": []}

    async def locked(self) -> dict[str, Any]:
        environment = rattler.LockFile.from_path(self.request["lock"]).environment(
            self.request["environment"]
        )
        for platform in environment.platforms() if environment else ():
            if environment and platform.subdir == rattler.Subdir.current():
                pypi = environment.pypi_packages_for_platform(platform) or ()
                return {
                    "records": list(
                        map(_plain, environment.conda_repodata_records_for_platform(platform) or ())
                    ),
                    "pypi": [
                        f"{each.name}=={each.version}" for each in pypi if each.location.startswith("http")
                    ],
                }
        return {"failure": "solve", "message": f"It has nothing for {rattler.Subdir.current()}."}

    async def install(self) -> dict[str, Any]:
        records = []
        for plain in self.request["records"]:
            fields = {key: plain[key] for key in _FIELDS if plain.get(key) is not None}
            fields["build"] = rattler.BuildString(plain["build"])
            fields |= {key: bytes.fromhex(plain[key]) for key in ("sha256", "md5") if plain.get(key)}
            record, url = (
                rattler.PackageRecord(**fields, depends=plain["depends"]),
                self.locate(plain["url"]),
            )
            channel, _, file = url.rsplit("/", 2)
            records.append(rattler.RepoDataRecord(record, file, url, channel))
        prefix = Path(self.request["prefix"])
        await rattler.install(
            records,
            prefix,
            self.cache / "packages",
            execute_link_scripts=True,
            show_progress=False,
            client=self.client,
        )
        kind = shell.Shell.cmd_exe if sys.platform == "win32" else shell.Shell.bash
        return {"activation": shell.activate(prefix, shell.ActivationVariables(), kind).script}


def _plain(record: rattler.RepoDataRecord) -> dict[str, Any]:
    fields = json.loads(record.to_json())
    kept = {key: fields.get(key) for key in (*_FIELDS, "sha256", "md5")}
    return kept | {"depends": record.depends, "url": record.url.removeprefix(_PUBLIC)}


def main() -> None:
    request = json.load(sys.stdin)
    try:
        answer = asyncio.run(getattr(Job(request), request["task"])())
    except (exceptions.GatewayError, exceptions.FetchRepoDataError) as error:
        answer = {"failure": "fetch", "message": str(error)}
    except Exception as error:
        answer = {"failure": request["task"], "message": str(error)}
    sys.stdout.write(f"\n{json.dumps(answer)}")


if __name__ == "__main__":
    main()
