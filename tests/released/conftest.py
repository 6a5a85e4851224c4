"""Clones of the sample repository."""

import pytest

from released.frozen import SampleClone


@pytest.fixture
def clone(tmp_path):
    return SampleClone.make(tmp_path)
