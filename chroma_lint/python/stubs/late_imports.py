"""The code that may import a module by way of a call or a condition, which a file's plain imports don't show."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Set
from dataclasses import dataclass, field
from itertools import accumulate

from chroma_lint.python.runners.discovery import Suite
from chroma_lint.python.stubs.facts import StubFacts
from chroma_lint.python.stubs.graph import closure
from chroma_lint.python.stubs.parts import Effect, Import, Part


@dataclass
class HiddenImporters:
    """What a run follows only for the sake of what it may import."""

    of_stubs: dict[str, Set[Part]] = field(default_factory=dict)
    """For each stubbed module, and each file that holds a stub. It is followed only while that is within reach."""
    of_rivals: dict[str, Set[Part]] = field(default_factory=dict)
    """For each module whose stub a test installs only if it isn't loaded. It is followed until the module is."""
    early: set[Part] = field(default_factory=set)
    """What may load a stubbed module, or one that imports it, before any test runs. It is followed until one does."""

    @property
    def paths(self) -> set[str]:
        return {
            part.path for parts in (self.early, *self.of_stubs.values(), *self.of_rivals.values()) for part in parts
        }


class ImporterIndex:
    """Of the parts that a suite may get to: who may call each, who may load it, and who imports each module."""

    def __init__(self, facts: StubFacts, suite: Suite) -> None:
        self._facts, self._graph = facts, facts.graph
        self._callees: dict[Part, list[Part]] = {}
        self._callers: dict[Part, list[Part]] = {}
        self._loaders: dict[str, list[Part]] = {}
        self._importers: dict[str, list[Part]] = {}
        facts.has_sought_importers = True
        tests = (part for path in facts.files_around(suite) for part in self._graph.parts(path))
        reached = closure(tests, self._reached_from)
        for part in reached:
            for target in dict.fromkeys(self._imported_by(part)):
                self._importers.setdefault(target, []).append(part)
        starts = (part for part in reached if part.kind != "function" or _is_hook(part))
        self._before_the_tests = set(closure(starts, self._callees.__getitem__))

    def leading_to(self, target: str, loaded: Collection[str]) -> set[Part]:
        """The target is a module's name or a file. Importing one of the `loaded` files runs nothing new."""
        return self._hidden(self._users_of(self._importers.get(target, ()), loaded))

    def leading_early_to(self, targets: Iterable[str]) -> set[Part]:
        importers = (part for target in targets for part in self._importers.get(target, ()))
        return self._hidden(self._users_of(importers, (), self._before_the_tests))

    def _users_of(self, parts: Iterable[Part], loaded: Collection[str], among: Set[Part] | None = None) -> set[Part]:
        opened = set(loaded)

        def users(part: Part) -> Iterable[Part]:
            if among is not None and part not in among:
                return ()
            if part.kind == "function" or part.path in opened:
                return self._callers.get(part, ())
            opened.add(part.path)
            return self._loaders.get(part.path, ())

        return {part for part in closure(parts, users) if among is None or part in among}

    def _hidden(self, parts: Set[Part]) -> set[Part]:
        """Without those that a file which is reduced to its imports runs anyway, and with the helpers they need."""
        helpers = {each for part in parts for each in self._callees[part] if each.computes_imports and not each.owner}
        called = helpers | parts
        return helpers | {
            part
            for part in parts
            if part.kind == "function" or part.hides_imports or not called.isdisjoint(self._callees[part])
            if part.kind != "import"
        }

    def _reached_from(self, part: Part) -> Iterable[Part]:
        named = self._facts.named_in(part)
        # `from package import name` asks the package's `__getattr__`.
        asked = self._graph.asked_by(part)
        self._callees[part] = [each for each in (*named, *asked) if each.kind == "function"]
        for callee in self._callees[part]:
            self._callers.setdefault(callee, []).append(part)
        paths = [path for path in dict.fromkeys(self._files_loaded_by(part)) if path.endswith(".py")]
        new = [path for path in paths if path not in self._loaders]
        for path in paths:
            self._loaders.setdefault(path, []).append(part)
        return [*named, *asked, *self._graph.top_level_of(new)]

    def _files_loaded_by(self, part: Part) -> Iterator[str]:
        for imported in (*part.imports, *part.patched, *self._spelt_out(part)):
            yield from self._graph.files_of(imported, part.path)
        if part.computes_imports and not self._facts.project.is_test_code(part.path):
            yield from self._graph.files_named_in(part.path)

    def _spelt_out(self, part: Part) -> list[Import]:
        """Its strings and its constants' as imports, if it or a function that it calls may import by one."""
        named = self._graph.named(part)
        if not any(each.computes_imports for each in (part, *named) if each is part or not each.owner):
            return []
        words = part.words.union(*(each.words for each in named if each.kind == "statement"))
        return [Import(word, None, "") for word in sorted(words) if all(map(str.isidentifier, word.split(".")))]

    def _imported_by(self, part: Part) -> Iterator[str]:
        """Modules, the packages above them, and files."""
        if part.effects & Effect.WRITES and not self._facts.project.is_test_code(part.path):
            yield from part.words  # The application's own fallback takes the place as an import would.
        for each in (*part.imports, *part.patched, *self._spelt_out(part)):
            yield from accumulate(f"{each.module}.{each.member}".split("."), "{}.{}".format)
        yield from self._files_loaded_by(part)


def _is_hook(part: Part) -> bool:
    return any(name.startswith("pytest_") for name in part.binds)
