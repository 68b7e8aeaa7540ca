"""A process that runs many analyses doesn't keep them all."""

import weakref

from chroma_lint.engine import deep_stack
from tests.support.command import LEAK, reported, write


class Cycle:
    def __init__(self):
        self.itself = self


def test_a_later_analysis_frees_an_earlier_one(here, monkeypatch):
    earlier = deep_stack.on_deep_stack(lambda: weakref.ref(Cycle()))
    monkeypatch.setattr(deep_stack, "_SPARE_BLOCKS", 0)
    monkeypatch.setattr(deep_stack, "_blocks_in_use", 0)
    write(here, LEAK)
    assert reported("--no-cache") == ["store.py:5: CHR001"]
    assert earlier() is None
