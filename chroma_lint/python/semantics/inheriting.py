"""What runs in another process may not see what the test has patched or set in its own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.journal import BOOKKEEPING, SharedCell, journal
from chroma_lint.engine.values import Cause, Value
from chroma_lint.python.semantics.language import Python

_NOT_INHERITED = "a child process may not see what the test has patched or set"


@contextmanager
def without_patches(py: Python, given: Sequence[Value], *, has_same_variables: bool = True) -> Iterator[None]:
    """Around the run of what a child is given. Where processes are spawned, it inherits no patch."""
    it, patched = py.it, set(journal.written())
    with journal.page(carried_over=True):
        try:
            yield
        finally:
            if not has_same_variables or any(_is_a_patch(py, cell) for cell in patched & journal.reads):
                cause = Cause(_NOT_INHERITED, it.place(), "Set it up in the child.")
                it.note_gap(cause, reach_of(*given) & it.wanted & it.reach.sites)


def _is_a_patch(py: Python, cell: SharedCell) -> bool:
    (slots, key), process = cell, py.process
    inherited = (process, process.environment, process.files, py.imports.modules)
    return type(key) is str and slots.maker.home != BOOKKEEPING and all(slots is not each.slots for each in inherited)
