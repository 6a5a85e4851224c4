"""Keeps a folder exactly as a commit has it, as a repository that borrows another's objects."""

import json
import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from docbuild import cache, process, readthedocs
from docbuild.errors import DocbuildError
from docbuild.git import Git
from docbuild.progress import log, stage

# The user's settings (autocrlf, hooks, sparse patterns) must not shape the files.
_NO_USER_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
_CONFIG = """\
[core]
repositoryformatversion = {format}
autocrlf = false
eol = lf
abbrev = 7
longpaths = true
symlinks = {links}
ignorecase = {ignores_case}
filemode = {posix}
attributesfile =
[gc]
auto = 0
{extensions}"""
_ORIGIN = """\
[remote "origin"]
\turl = {url}
\tfetch = +refs/heads/*:refs/remotes/origin/*
"""
_SSH = re.compile(r"ssh://(?:[^@/]+@)?([^/:]+)(?::\d+)?/(.+)|(?:[^@/]+@)?([\w.-]{2,}):(?!//)/?(.+)")


@dataclass(frozen=True)
class Mirror:
    """A copy at `root` of commits of `source`."""

    source: Git
    root: Path
    nested: bool = False  #: Whether this is a submodule.

    @cached_property
    def origin(self) -> str:
        """The address of the source's origin, without credentials."""
        return process.without_credentials(self.source.attempt("config", "remote.origin.url").text)

    def git(self, *args: str, stdin: bytes = b"") -> str:
        where = {"GIT_DIR": str(self.root / ".git"), "GIT_WORK_TREE": str(self.root)}
        return Git(self.root).run(*args, stdin=stdin, env=_NO_USER_CONFIG | where).text

    def reset(self, commit: str | None, *, branch: str | None = None, tag: str | None = None) -> None:
        """Hold `commit` and nothing else, writing only the files that differ."""
        try:
            self.move(commit, branch=branch, tag=tag, clean=True)
        except (DocbuildError, OSError) as error:
            if isinstance(error, DocbuildError) and error.code != "git-failed":
                raise
            log.debug("Making the checkout anew: %s", error)
            cache.remove(self.root)
            self.move(commit, branch=branch, tag=tag, clean=True)

    def move(self, commit: str | None, *, branch: str | None, tag: str | None, clean: bool) -> None:
        self.link(commit, branch, tag)
        # A restored cache has new inodes and times; without this, git would write every file again.
        self.git("update-index", "-q", "--unmerged", "--refresh")
        self.git("read-tree", *(("--reset", "-u", commit) if commit else ("--empty",)))
        if clean:
            self.git("clean", "-ffdxq")
        if commit:
            self._large_files(commit)
        if clean and not _can_link(self.root / ".git"):
            self._warn_of_links()
        if commit and (self.root / ".gitmodules").is_file():
            self._submodules(clean)

    def link(self, commit: str | None, branch: str | None, tag: str | None) -> None:
        """Write the repository's own files afresh: the source may be another clone than last time."""
        asked = ("--git-path", "objects", "--git-path", "shallow", "--show-object-format")
        objects, shallow, hashing = self.source("rev-parse", *asked).split("\n")
        own = self.root / ".git"
        own.mkdir(parents=True, exist_ok=True)
        for path in own.iterdir():
            if path.name not in ("index", "overlay.json"):
                cache.remove(path)
        (own / "refs").mkdir()
        (own / "objects/info").mkdir(parents=True)
        (own / "objects/info/alternates").write_bytes(os.fsencode(self.source.root / objects) + b"\n")
        if (self.source.root / shallow).is_file():
            shutil.copyfile(self.source.root / shallow, own / "shallow")
        extensions = "" if hashing == "sha1" else f"[extensions]\nobjectformat = {hashing}\n"
        config = _CONFIG.format(
            format=int(bool(extensions)),
            links=_can_link(own),
            # If git is not told, it takes a folder whose name changed case for litter, and removes it.
            ignores_case=(own / "REFS").exists(),
            posix=os.name == "posix",
            extensions=extensions,
        )
        if self.origin:
            # Some extensions read this file themselves, and expect quotes only where git would write them.
            quoted = json.dumps(self.origin, ensure_ascii=False)
            config += _ORIGIN.format(url=quoted if re.search(r'[\s#;"\\]', self.origin) else self.origin)
        (own / "config").write_bytes(os.fsencode(config))

        refs = self._refs(commit, tag)
        if branch and commit:
            refs[f"refs/heads/{branch}"] = commit
        (own / "packed-refs").write_bytes(
            os.fsencode("".join(f"{refs[ref]} {ref}\n" for ref in sorted(refs)))
        )
        head = commit if commit and not branch else f"ref: refs/heads/{branch or 'main'}"
        (own / "HEAD").write_bytes(os.fsencode(f"{head}\n"))
        if commit and any((self.source.root / objects / "pack").glob("*.promisor")):
            self._fetch_missing(commit)

    def _fetch_missing(self, commit: str) -> None:
        """Make a partial clone fetch the commit's files, which a comparison does in one go."""
        listed = self.source.attempt(
            "rev-list", "--objects", "--missing=print", "--quiet", "--no-walk", commit
        )
        if listed.status or listed.data:
            nothing = self.source("hash-object", "-t", "tree", "--stdin")
            self.source("diff", "--shortstat", "--no-ext-diff", "--no-renames", nothing, commit)

    def _refs(self, commit: str | None, release: str | None) -> dict[str, str]:
        """The source's tags, and what it knows of origin's branches."""
        tags = {}
        form = "--format=%(refname) %(objectname) %(*objectname)"
        listed = self.source("for-each-ref", form, "refs/tags", "refs/remotes/origin")
        for ref, *targets in map(str.split, listed.splitlines()):
            # Of two tags on one commit, `git describe` might pick the one that is not being built.
            is_rival = release and commit in targets and ref.startswith("refs/tags/")
            if not is_rival or ref == f"refs/tags/{release}":
                tags[ref] = targets[0]
        if release and commit:
            tags.setdefault(f"refs/tags/{release}", commit)
        return tags

    def _warn_of_links(self) -> None:
        lines = self.git("ls-files", "--stage", "-z").split("\0")
        if links := [line.partition("\t")[2] for line in lines if line.startswith("120000 ")]:
            log.warning(
                "Symbolic links cannot be made in the cache, so these are files that name their targets: %s. "
                "If the docs need them, turn on Windows' Developer Mode.",
                ", ".join(links[:5] + ["..."] * (len(links) > 5)),
            )

    def _large_files(self, commit: str) -> None:
        """Replace Git LFS pointers by their content, through the source's own filter and credentials."""
        for path in filter(None, self.git("ls-files", "-z", ":(attr:filter=lfs)").split("\0")):
            content = self.source.run("cat-file", "--filters", f"{commit}:{path}").data
            if content.startswith(b"version https://git-lfs"):
                log.warning("%s and maybe others are Git LFS pointers; install git-lfs to get them.", path)
                return
            (self.root / path).write_bytes(content)

    def _submodules(self, clean: bool) -> None:
        pairs = self.git("config", "--file", ".gitmodules", "--null", "--list").split("\0")
        values = dict(pair.partition("\n")[::2] for pair in pairs)
        names = {
            path: key[len("submodule.") : -len(".path")]
            for key, path in values.items()
            if key.endswith(".path")
        }
        for line in self.git("ls-files", "--stage", "-z").split("\0"):
            facts, _, path = line.partition("\t")
            if not facts.startswith("160000 ") or path not in names:
                continue
            name, commit = names[path], facts.split()[1]
            update = f"submodule.{name}.update"
            if (self.source.attempt("config", update).text or values.get(update)) == "none":
                continue
            url = values.get(f"submodule.{name}.url", "")
            try:
                source = self._submodule_source(name, path, url, commit)
                Mirror(source, self.root / path, nested=True).move(commit, branch=None, tag=None, clean=clean)
            except DocbuildError as error:
                # Read the Docs fetches no submodule unless asked, so such docs are known to need none.
                hosted = None
                with suppress(DocbuildError):
                    hosted = None if self.nested else readthedocs.load(self.root)
                if error.code != "submodule-missing" or not hosted or hosted.submodules:
                    raise
                log.warning("%s Going on without it, as %s asks for none.", error.cause, hosted.file.name)
                if clean:
                    cache.remove(self.root / path)
                    (self.root / path).mkdir()

    def _submodule_source(self, name: str, path: str, url: str, commit: str) -> Git:
        """A repository that has a submodule's commit: the user's own if it does, else one in the cache."""
        kept = self.source.root / self.source("rev-parse", "--git-path", f"modules/{name}")
        for own, mark in ((Git(self.source.root / path), ".git"), (Git(kept, bare=True), "HEAD")):
            if (own.root / mark).exists() and own.commit_of(commit):
                return own
        url = self.source.attempt("config", f"submodule.{name}.url").text or self._absolute(url)
        hashing = self.source("rev-parse", "--show-object-format")
        with cache.entry("submodules", cache.key(process.redact(url), hashing)) as folder:
            store = Git(folder, bare=True)
            # The cache may be handed on to a git that is too old for reftable.
            formats = {"GIT_DEFAULT_HASH": hashing, "GIT_DEFAULT_REF_FORMAT": "files"}
            store.run("init", "--quiet", "--bare", env=formats)
            store("config", "remote.origin.url", process.without_credentials(url))
            if store.commit_of(commit):
                return store
            stage(f"Fetching the submodule {path}")
            fetch, access, errors = ("fetch", "-q", "--no-write-fetch-head"), self._access(), ""
            for address in self._addresses(url):
                for depth, refs in ((1, f"{commit}:refs/kept/{commit}"), (1000000000, "+refs/*:refs/all/*")):
                    if not store.commit_of(commit):
                        done = store.attempt(*fetch, f"--depth={depth}", "--", address, refs, env=access)
                        errors = done.errors
            if not store.commit_of(commit):
                raise DocbuildError(
                    "submodule-missing",
                    f"Could not fetch {commit[:7]} of the submodule {path} from {process.redact(url)}.",
                    f"If it has moved, run `git config submodule.{name}.url NEW-ADDRESS`. "
                    f"If the docs do not need it, run `git config submodule.{name}.update none`.",
                    errors,
                )
            return store

    def _addresses(self, url: str) -> list[str]:
        """Where to try. A CI job has no SSH key, but may reach the same host as it reached origin."""
        ssh = _SSH.fullmatch(url)
        if not ssh:
            return [url]
        host, path = filter(None, ssh.groups())
        origin = self.source.attempt("config", "remote.origin.url").text
        if server := re.match(rf"https?://([^/]+@)?{re.escape(host)}(:\d+)?/", origin):
            return [server[0] + path, url]
        return [url, f"https://{host}/{path}"]

    def _absolute(self, url: str) -> str:
        if not url.startswith(("./", "../")):
            return url
        base = self.source.attempt("config", "remote.origin.url").text or self.source.root.as_posix()
        base = base.rstrip("/")
        for part in url.split("/"):
            if part == "..":
                base = re.sub(r"/[^/:]*$|(?<=:)[^/:]*$", "", base)
            elif part not in (".", ""):
                base += part if base.endswith(":") else f"/{part}"
        return base

    def _access(self) -> dict[str, str]:
        """The source's credentials, as variables, so that they are written nowhere."""
        wanted = r"^(http\.|url\.|credential\.|core\.sshcommand)"
        pairs = filter(None, self.source.attempt("config", "--null", "--get-regexp", wanted).text.split("\0"))
        variables: dict[str, str] = {}
        for number, pair in enumerate(pairs):
            key, _, value = pair.partition("\n")
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
            variables["GIT_CONFIG_COUNT"] = str(number + 1)
        return variables


def _can_link(folder: Path) -> bool:
    """Windows makes symbolic links only for those who have turned that on."""
    try:
        (folder / "link").symlink_to("HEAD")
    except OSError:
        return False
    (folder / "link").unlink()
    return True
