"""Whatever small extensions a site has, and whatever is edited, a cached build equals Sphinx's own.

SEEDS, such as `100-199`, picks the seeds of the long form.
"""

import os
import random

import pytest

from docbuild.render import Mode
from render import generated
from render.rendering import SOME, checked
from render.sample import EDITS, FILES, toggle
from support import Repo

FIRST, LAST = map(int, os.environ.get("SEEDS", "3-26").split("-"))
LONG = [pytest.param(seed, marks=pytest.mark.cache) for seed in range(FIRST, LAST + 1)]
# The others render every page, and so show little.
SMALL_EDITS = sorted(EDITS.keys() - {"conf.py", "template", "style sheet"})


@pytest.mark.parametrize("seed", [-2, -1, *LONG])
def test_cached_equals_plain(tmp_path, seed):
    chance = random.Random(str(seed))
    repo = Repo.create(tmp_path / "shapes", FILES)
    # In turn rather than by chance, so that few seeds cover every kind.
    kinds = [
        [
            list(table)[(seed * 3 + number) % len(table)]
            for table in (generated.RUNS, generated.READS, generated.KEEPS)
        ]
        for number in range(3)
    ]
    kinds[chance.randrange(3)][2] = "nothing"
    generated.install(repo, kinds, chance.sample(["conf", "docs", "shapes"], 3))
    uses = [generated.use(f"made{number}", kind[0]) for number, kind in enumerate(kinds)]
    for text in uses * 3:
        generated.toggle_use(repo, chance.choice(generated.PAGES), text)
    spared = 0
    with checked(repo, tmp_path / "cache", mode=Mode.INCREMENTAL, jobs=chance.choice([1, 2])) as render:
        render(SOME)
        for _ in range(6):
            if chance.random() < 0.5:
                toggle(repo, chance.choice(SMALL_EDITS))
            elif chance.random() < 0.6:
                generated.toggle_data(repo, chance)
            else:
                toggle(
                    repo, chance.choice(["imported default", "code that a directive runs", "summary line"])
                )
            if chance.random() < 0.6:
                generated.toggle_use(repo, chance.choice(generated.PAGES), chance.choice(uses))
            rendered = render(SOME)
            spared += len(rendered.sources.keys() - rendered.rebuilt.keys())
        toggle(repo, "prose")
        rendered = render(SOME)
    # Something must have been replayed, or the cache must say why not.
    assert spared or rendered.sources.keys() - rendered.rebuilt.keys() or rendered.cache_limit
