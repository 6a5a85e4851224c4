"""Random commands from several clones leave the site that a simple model predicts."""

import random

import pytest
from packaging.version import Version

from docbuild import api
from docbuild.errors import DocbuildError
from sites import PUSH

RELEASES = ("1.0", "1.9.1", "1.10.0", "2.0rc1")
NAMES = (*RELEASES, "dev", "pr-1")
ALIASES = ("stable", "lts")


class Model:
    def __init__(self):
        self.texts = {}  # What each version shows.
        self.chosen = {}  # The aliases that a user set.
        self.undo = {name: [] for name in NAMES}  # What a rollback would bring back, last first.

    @property
    def aliases(self):
        finals = [name for name in self.texts if name in RELEASES and not Version(name).is_prerelease]
        return ({"stable": max(finals, key=Version)} if finals else {}) | self.chosen

    def publish(self, name, text):
        if name in self.texts:
            self.undo[name].append((self.texts[name], []))
        self.texts[name] = text

    def remove(self, name):
        lost = [alias for alias, target in self.chosen.items() if target == name]
        self.undo[name].append((self.texts.pop(name), lost))
        self.chosen = {alias: target for alias, target in self.chosen.items() if target != name}

    def roll_back(self, name):
        deleted = name not in self.texts
        self.texts[name], lost = self.undo[name].pop()
        if deleted and "lts" in lost:
            self.chosen.setdefault("lts", name)

    def prune(self, keep, squash):
        old = sorted((name for name in self.texts if name in RELEASES), key=Version, reverse=True)[keep:]
        for name in {*old, "pr-1"} & self.texts.keys() - set(self.aliases.values()):
            self.remove(name)
        if squash:
            self.undo = {name: [] for name in NAMES}


def attempt(command, clone, *args, **options):
    try:
        command(clone.project(), *args, how=PUSH, **options)
    except DocbuildError as error:
        assert error.code in ("unknown-version", "no-previous", "stable-follows"), error.details
        return False
    return True


@pytest.mark.parametrize("seed", range(3))
def test_the_site_agrees_with_the_model(work, other, remote, ci, seed):
    chance, model, clones = random.Random(seed), Model(), [work, other, ci()]
    for step in range(24):
        clone, name, alias = (
            chance.choice(clones),
            chance.choice([*NAMES, *model.texts] * 2),
            chance.choice(ALIASES),
        )
        action = chance.choice(
            ["publish"] * 4 + ["alias", "delete", "unalias", "rollback", "rollback", "prune"]
        )
        if action == "publish" or step == 0:
            ref = f"v{name}" if name in RELEASES else "main"
            clone.publish(ref, name=name, files={"step.txt": str(step)})
            model.publish(name, str(step))
        elif action == "alias":
            assert attempt(api.alias, clone, alias, name) == (name in model.texts)
            model.chosen |= {alias: name} if name in model.texts else {}
        elif action == "unalias":
            assert attempt(api.delete, clone, [alias]) == bool(model.chosen.pop(alias, None))
        elif action == "delete":
            assert attempt(api.delete, clone, [name]) == (name in model.texts)
            if name in model.texts:
                model.remove(name)
        elif action == "rollback":
            assert attempt(api.rollback, clone, name) == bool(model.undo[name])
            if model.undo[name]:
                model.roll_back(name)
        else:
            keep, squash = chance.randrange(3), chance.random() < 0.5
            assert attempt(api.prune, clone, keep=keep, previews=True, squash=squash)
            model.prune(keep, squash)

        shown = model.texts | {alias: model.texts[name] for alias, name in model.aliases.items()}
        found = remote.git("grep", "-e", "", "gh-pages", "--", "*/step.txt") if shown else ""
        assert sorted(found.split()) == sorted(
            f"gh-pages:{name}/step.txt:{text}" for name, text in shown.items()
        )
        assert remote.versions().keys() == model.texts.keys() and remote.aliases() == model.aliases
    remote.git("fsck", "--strict")
