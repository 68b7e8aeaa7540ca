"""Decides what a purge drops and what it keeps, and says why. A name's looks never suffice."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from chroma_lint.chroma.names import DEFAULT_DATABASE, DEFAULT_TENANT, is_default, is_test_name, is_test_namespace
from chroma_lint.runtime.ownership import Ownership, Use, fill
from chroma_lint.runtime.purge.target import CannotPurge

_CHARACTER_SET = re.compile(r"\[!?\]?[^\]]*\]")
_RANDOM_ID = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{8,}([-_][0-9a-f]{4,})*")
_LEADING_TEST_WORD = re.compile(r"test(s|ing)?[-_.]", re.IGNORECASE)


@dataclass(frozen=True)
class Decision:
    drop: bool
    reason: str
    option: str = ""
    """For what is kept, the option that would drop it."""


@dataclass(frozen=True)
class Named:
    """What the user has said may go. Each entry is a name or a glob."""

    databases: tuple[str, ...]
    collections: tuple[str, ...]
    test_names: tuple[str, ...]

    def __post_init__(self) -> None:
        for pattern in (*self.databases, *self.collections):
            if _is_too_wide(pattern):
                raise CannotPurge(f"refusing the pattern {pattern!r}: with no letter or digit, it may match everything")
        for pattern in self.test_names:
            if _is_too_wide(pattern) or fnmatchcase(DEFAULT_TENANT, pattern) or fnmatchcase(DEFAULT_DATABASE, pattern):
                raise CannotPurge(f"refusing {pattern!r} in test-names: it matches production's names too")


@dataclass
class Decider:
    named: Named
    analyse: Callable[[], Ownership]
    is_this_store: Callable[[Use], bool]

    @cached_property
    def _ownership(self) -> Ownership:
        return self.analyse()

    def database(self, tenant: str, database: str) -> Decision | None:
        """None for one that is plainly no test data."""
        if is_default(tenant, database):
            return None
        if database in self.named.databases:
            return Decision(True, "named by --database")
        option = _option("--database", _literally(database))
        listed = _first_match(self.named.test_names, database) or _first_match(self.named.test_names, tenant)
        pattern = _first_match(self.named.databases, database)
        if not (listed or pattern or is_test_namespace(tenant, database)):
            return None
        ownership = self._ownership
        for use in ownership.production if listed else (*ownership.production, *ownership.undecided):
            if (use.tenant, use.database) == (tenant, database):
                return Decision(False, f"production opens it at {use.place}", option)
        if pattern:
            return Decision(True, f"matches {_option('--database', pattern)}")
        if listed:
            return Decision(True, f"matches {listed!r} in test-names")
        return self._by_evidence(tenant, database, option)

    def collection(self, name: str) -> Decision | None:
        if pattern := _first_match(self.named.collections, name):
            return Decision(True, f"matches {_option('--pattern', pattern)}")
        if not is_test_name(name):
            return None
        return Decision(False, "only its name looks like test data", _option("--pattern", _literally(name)))

    def _by_evidence(self, tenant: str, database: str, option: str) -> Decision:
        ownership = self._ownership
        uses = [use for use in ownership.tests if use.names(tenant, database)]
        if not uses:
            return Decision(False, "only its name looks like test data", option)
        decisions = [self._by_use(use, tenant, database, option) for use in uses]
        decision = next((decision for decision in decisions if decision.drop), decisions[0])
        rival = next(
            (use for use in (*ownership.production, *ownership.undecided) if use.may_name(tenant, database)), None
        )
        if decision.drop and rival is not None:
            return Decision(False, f"tests open it, but so may production at {rival.place}", option)
        if decision.drop and ownership.is_partial:
            return Decision(False, "tests open it, but so may code that `chroma-lint check` can't analyse", option)
        return decision

    def _by_use(self, use: Use, tenant: str, database: str, option: str) -> Decision:
        if not self.is_this_store(use):
            return Decision(False, f"tests open that name at {use.place}, but in {use.store}", option)
        if use.only_reads:
            return Decision(False, f"tests only read it, at {use.place}", option)
        unknown_parts = (*(fill(use.tenant, tenant) or ()), *(fill(use.database, database) or ()))
        if not all(map(_RANDOM_ID.fullmatch, unknown_parts)):
            return Decision(
                False, f"tests open names like {use.database} at {use.place}, but maybe not this one", option
            )
        return Decision(True, f"tests open it at {use.place}, and production doesn't")


def options_for_many(collections: Iterable[str]) -> dict[str, int]:
    """For each start such as `test-` that several of the names share, its option and how many it would drop."""
    starts = [match[0] for name in collections if (match := _LEADING_TEST_WORD.match(name))]
    counts = {_option("--pattern", f"{start}*"): starts.count(start) for start in dict.fromkeys(starts)}
    return {option: count for option, count in counts.items() if count > 1}


def _first_match(patterns: Iterable[str], name: str) -> str | None:
    return next((pattern for pattern in patterns if fnmatchcase(name, pattern)), None)


def _option(name: str, value: str) -> str:
    value = shlex.quote(value) if value.isprintable() else repr(value)
    return f"{name}={value}" if value.startswith("-") else f"{name} {value}"


def _literally(name: str) -> str:
    return re.sub(r"[*?[]", r"[\g<0>]", name)


def _is_too_wide(pattern: str) -> bool:
    return not any(character.isalnum() for character in _CHARACTER_SET.sub("", pattern))
