"""What production opens. A name or a directory that looks like the tests' own is theirs only if it isn't in here."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from chroma_lint.chroma import names
from chroma_lint.chroma.events import Connection, Namespace, Store, Target
from chroma_lint.chroma.unfollowed_production import UnfollowedProduction
from chroma_lint.project.settings import Settings
from chroma_lint.results import Place
from chroma_lint.system import machine


@dataclass(frozen=True)
class Production:
    namespaces: frozenset[Namespace] = frozenset()
    """On real stores."""
    directories: frozenset[str] = frozenset()
    """Paths of the imagined machine, with `*` for what isn't known."""
    is_whole: bool = True
    """False if there were no steps left to find out what production opens at some site."""
    unfollowed: tuple[UnfollowedProduction, ...] = ()
    """For each language in which some callers of a site were left out."""

    def may_also_open(self, target: Target) -> Place | None:
        """Where code that wasn't followed spells the name that keeps the target apart from production's."""
        own = [name for name in target.namespace if name not in (names.DEFAULT_TENANT, names.DEFAULT_DATABASE)]
        own = own or [posixpath.basename(target.store.path)]
        places = [next(filter(None, (each.may_use(name) for each in self.unfollowed)), None) for name in own]
        return places[-1] if all(places) else None

    def __or__(self, other: Production) -> Production:
        return Production(
            self.namespaces | other.namespaces,
            self.directories | other.directories,
            self.is_whole and other.is_whole,
            self.unfollowed + other.unfollowed,
        )

    def as_seen_by_itself(self) -> Production:
        """For entry points that are no tests: they are production, and so share a namespace with nobody."""
        return replace(self, namespaces=frozenset(), unfollowed=())


NOTHING = Production()


def production_of(
    connections: Iterable[Connection], settings: Settings, called_only_by_tests: Collection[str] = ()
) -> Production:
    """From the production world's events. What looks like the tests' own doesn't count for those entry points."""
    namespaces: set[Namespace] = set()
    directories: set[str] = set()
    for connection in connections:
        is_for_tests = connection.entry in called_only_by_tests
        for target in connection.targets:
            store = target.store
            if target.is_rejected or store.kind == "mock" or (is_for_tests and _is_made_for_tests(store)):
                continue
            if store.kind == "directory" and not (is_for_tests and _has_test_name(target)):
                directories.add(store.path)
            is_kept = settings.require_namespace or store.kind not in ("memory", "temp", "disposable")
            if is_kept and not (is_for_tests and _has_test_name(target)):
                namespaces.add(target.namespace)
    return Production(frozenset(namespaces - {(names.DEFAULT_TENANT, "*")}), frozenset(directories))


def _has_test_name(target: Target) -> bool:
    return names.is_test_namespace(*target.namespace)


def _is_made_for_tests(store: Store) -> bool:
    """Lying under /tmp isn't enough: a library's users open its default directory too."""
    return store.looks_throwaway and (names.is_test_name(store.path) or machine.in_project(store.path) is not None)
