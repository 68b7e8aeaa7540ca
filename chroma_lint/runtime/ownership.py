"""Which databases and directories the project shows to be its tests' own, and which production's.

A name proves nothing: `ab_testing` may be production's. The guard and purge both ask here.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from chroma_lint.chroma.names import is_test_namespace

_SIDES = ("tests", "production", "undecided")


class Use(NamedTuple):
    """A real store and a namespace that a client opens. `*` stands for a part that isn't known."""

    kind: str
    store: str
    """`host:port`, or an absolute path."""
    tenant: str
    database: str
    place: str
    only_reads: bool = False

    def may_name(self, tenant: str, database: str) -> bool:
        return fill(self.tenant, tenant) is not None and fill(self.database, database) is not None

    def names(self, tenant: str, database: str) -> bool:
        """Whether the part that is known says so. `test_*` names `test_1`, and a lone `*` names nothing."""
        is_telling = (self.tenant, self.database) == (tenant, database) or is_test_namespace(self.tenant, self.database)
        return is_telling and self.may_name(tenant, database)

    def opens(self, directory: Path) -> bool:
        return self.kind == "directory" and fill(self.store, str(directory)) is not None


@dataclass(frozen=True)
class Ownership:
    tests: tuple[Use, ...] = ()
    """Where tests go and are proven to be isolated."""
    production: tuple[Use, ...] = ()
    undecided: tuple[Use, ...] = ()
    """Code outside the tests that only tests call here: their helper, or a library that production calls elsewhere."""
    problem: str = ""
    """Why the project couldn't be analysed."""
    is_partial: bool = False
    """Some of the code couldn't be read, so production may open more."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Ownership:
        uses: dict[str, Any] = {side: tuple(Use(*use) for use in data[side]) for side in _SIDES}
        return cls(**data | uses)


def naming(uses: Iterable[Use], tenant: str, database: str) -> Use | None:
    return next((use for use in uses if use.names(tenant, database)), None)


def fill(template: str, text: str) -> tuple[str, ...] | None:
    """What the template's unknown parts would have to be: `fill("test_*", "test_42")` is `("42",)`."""
    match = re.fullmatch("(.*)".join(map(re.escape, re.split(r"\*+", template))), text, re.DOTALL)
    return match.groups() if match else None
