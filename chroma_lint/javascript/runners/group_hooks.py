"""What the first hooks of a file's groups leave for the tests of other groups. Only the file's own order shows that."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.journal import SharedCell, journal
from chroma_lint.javascript.runners.declarations import Group
from chroma_lint.proof.reach import SITES


class _Hooks(NamedTuple):
    reads: set[SharedCell]
    writes: set[SharedCell]
    sites: int


class GroupHooks:
    def __init__(self) -> None:
        self._by_group: dict[int, _Hooks] = {}

    def note(self, group: Group) -> None:
        """From the journal's page, on which they have just run."""
        hooks = group.hooks.get("beforeAll", ())
        # What they write elsewhere counts as written by the group's own tests.
        homes = {test.place.path for _, test in group.tests()}
        writes = {cell for cell in journal.writes if cell[0].maker.home in homes}
        sites = reach_of(*(hook.function for hook in hooks)) & SITES
        self._by_group[id(group)] = _Hooks(set(journal.reads), writes, sites)

    def sites_left_for(self, group: Group, reads: Collection[SharedCell]) -> int | None:
        """For a test of the group. None if no other group's hooks can bear on it."""
        own = [self._by_group[id(each)] for each in group.lineage if id(each) in self._by_group]
        overwritten = set[SharedCell]().union(*(each.writes for each in own))
        read = set(reads).difference(overwritten).union(*(each.reads for each in own))
        found = None
        for hooks in (each for each in self._by_group.values() if not any(each is mine for mine in own)):
            # A call that was skipped notes no reads, and may find a way to a site.
            if not read.isdisjoint(hooks.writes) or (hooks.sites and not hooks.writes <= overwritten):
                found = (found or 0) | hooks.sites
        return found
