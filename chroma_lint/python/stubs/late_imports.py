"""The code that may import a module by way of a call or a condition, which a file's plain imports don't show."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate

from chroma_lint.python.stubs.facts import StubFacts
from chroma_lint.python.stubs.graph import any_file, closure
from chroma_lint.python.stubs.parts import Effect, Import, Part


@dataclass(frozen=True)
class Keepers:
    """The imports of a module whose result stays in another."""

    parts: Sequence[Part]
    ways: Set[Part]
    """What may lead to them."""


@dataclass
class HiddenImporters:
    """What a run follows only for the sake of what it may import."""

    of_stubs: dict[str, Set[Part]] = field(default_factory=dict)
    """For each stubbed module, and each file that holds a stub. It is followed only while that is within reach."""
    too_many: set[str] = field(default_factory=set)
    """The modules whose stubs may not be there at all, and whose importers aren't followed for their number."""
    of_rivals: dict[str, Set[Part]] = field(default_factory=dict)
    """For each module whose stub a test installs only if it isn't loaded. It is followed until the module is."""
    early: set[Part] = field(default_factory=set)
    """What may load a stubbed module, or one that imports it, before any test runs. It is followed until one does."""
    under_patches: dict[str, Keepers] = field(default_factory=dict)
    """For each module that a test may stub for a while. They are followed during that while."""

    @property
    def paths(self) -> set[str]:
        patched = (each.ways for each in self.under_patches.values())
        groups = (self.early, *patched, *self.of_stubs.values(), *self.of_rivals.values())
        return {part.path for parts in groups for part in parts}


class ImporterIndex:
    """Of the parts that some tests may get to: who may call each, who may load it, and who imports each module."""

    def __init__(self, facts: StubFacts, tests: Iterable[Part]) -> None:
        self._facts, self._graph = facts, facts.graph
        self._callees: dict[Part, list[Part]] = {}
        self._callers: dict[Part, list[Part]] = {}
        self._holders: dict[Part, list[Part]] = {}
        """For a definition or a variable, the variables and classes that may hold it."""
        self._namers: dict[Part, list[Part]] = {}
        """For a variable or a class, the functions that name it."""
        self._loaders: dict[str, list[Part]] = {}
        self._importers: dict[str, list[Part]] = {}
        facts.has_sought_importers = True
        reached = closure(tests, self._reached_from)
        for part in reached:
            for target in dict.fromkeys(self._imported_by(part)):
                self._importers.setdefault(target, []).append(part)
        starts = (part for part in reached if part.kind != "function" or _is_hook(part))
        self._before_the_tests = set(closure(starts, self._callees.__getitem__))

    def leading_to(self, target: str, loaded: Collection[str]) -> set[Part]:
        """The target is a module's name or a file. Importing one of the `loaded` files runs nothing new."""
        importers = self._importers.get(target, ())
        deciding = {each for part in importers for each in self._facts.deciding_imports_in(part)}
        return self._hidden(self._users_of(importers, loaded)) | deciding

    def keepers_of(self, name: str, loaded: Collection[str]) -> Keepers:
        importers = self._importers.get(name, ())
        parts = [part for part in importers if part.sets or (part.kind != "function" and part.path not in loaded)]
        return Keepers(parts, self._hidden(self._users_of(parts, loaded)))

    def leading_early_to(self, targets: Iterable[str]) -> set[Part]:
        importers = (part for target in targets for part in self._importers.get(target, ()))
        return self._hidden(self._users_of(importers, (), self._before_the_tests))

    def _users_of(self, parts: Iterable[Part], loaded: Collection[str], among: Set[Part] | None = None) -> set[Part]:
        opened, held = set(loaded), set[Part]()

        def by_way_of_variables(part: Part) -> Iterator[Part]:
            is_called = part.kind == "function" or bool(self._spelt_out(part))
            for holder in closure([part] * is_called, lambda each: () if each in held else self._holders.get(each, ())):
                if holder not in held:
                    held.add(holder)
                    yield from (*self._namers.get(holder, ()), *self._callers.get(holder, ()))

        def users(part: Part) -> Iterator[Part]:
            if among is None:
                yield from by_way_of_variables(part)
            elif part not in among:
                return
            if part.kind == "function" or part.path in opened:
                yield from self._callers.get(part, ())
            else:
                opened.add(part.path)
                yield from self._loaders.get(part.path, ())

        found = set(closure(parts, users))
        return found & among if among is not None else found | held | self._handed_to(found) | self._calling_back(found)

    def _calling_back(self, found: Set[Part]) -> set[Part]:
        """What may call one of those without naming it: a base class's method, or a function that is handed it."""
        called = {each for part in found if not found.isdisjoint(self._callees[part]) for each in self._callees[part]}
        callers = {part for part in called if part.calls_a_parameter}
        for method in (part for part in found if part.owner and part.kind == "function"):
            family = self._graph.methods_near(method.path, method.owner)
            starts = [method]
            if "__init__" in method.binds and not found.isdisjoint(self._callees[method]):
                defined = {name for each in family for name in each.binds}
                starts += (each for each in family if each.owner == method.owner and each.calls_on_self - defined)
            callers.update(closure(starts, partial(_through_self, family))[1:])
        return callers

    def _handed_to(self, found: Set[Part]) -> set[Part]:
        """What the tests among those parts call, and may hand an object whose method is among them."""
        tests = (part for part in found if self._facts.project.is_test_code(part.path))
        called = {each for part in tests for each in self._callees[part]}
        methods = {name for part in called if part.owner and part in found for name in part.binds}

        def uses_one(part: Part) -> bool:
            uses = (use.rpartition(".") for use in part.uses)
            return any(name in methods and holder not in ("", "self") for holder, _, name in uses)

        users = {each for part in called for each in (part, *self._callees[part]) if uses_one(each)}
        return users | {part for part in called if not users.isdisjoint(self._callees[part])}

    def _hidden(self, parts: Set[Part]) -> set[Part]:
        """Without those that a file which is reduced to its imports runs anyway, and with the helpers they need."""
        helpers = {each for part in parts for each in self._computing_imports_for(part)}
        called = helpers | parts
        return helpers | {
            part
            for part in parts
            if part.kind != "import"
            if part.kind == "function"
            or part.hides_imports
            or part in self._namers
            or not called.isdisjoint(self._callees.get(part, ()))
        }

    def _computing_imports_for(self, part: Part) -> Iterator[Part]:
        return (
            each for each in self._callees.get(part, ()) if each.computes_imports or self._facts.takes_modules(each)
        )

    def _reached_from(self, part: Part) -> Iterable[Part]:
        named = self._facts.named_in(part)
        # `from package import name` asks the package's `__getattr__`.
        asked = self._graph.asked_by(part)
        self._callees[part] = [each for each in (*named, *asked) if each.kind == "function"]
        for callee in self._callees[part]:
            self._callers.setdefault(callee, []).append(part)
        self._note_holders(part, named)
        paths = [path for path in dict.fromkeys(self._files_loaded_by(part)) if path.endswith(".py")]
        new = [path for path in paths if path not in self._loaders]
        for path in paths:
            self._loaders.setdefault(path, []).append(part)
        registered = (each for path in new for each in self._graph.parts(path) if self._registries_of(each))
        return [*named, *asked, *self._graph.top_level_of(new), *registered]

    def _note_holders(self, part: Part, named: Iterable[Part]) -> None:
        for each in named:
            if part.kind != "function":
                self._holders.setdefault(each, []).append(part)
            elif each.kind != "function":
                self._namers.setdefault(each, []).append(part)
        self._holders.setdefault(part, []).extend(self._registries_of(part))

    def _registries_of(self, part: Part) -> list[Part]:
        """Also the variables that a decorator of the project's own names."""
        near = (each for each in self._graph.named_by(part, part.registers_with, any_file) if not each.owner)
        decorators = list(self._graph.named_by(part, part.decorators, any_file))
        far = (each for decorator in decorators if not decorator.owner for each in self._graph.named(decorator))
        return [*near, *(each for each in (*decorators, *far) if each.kind == "statement")]

    def _files_loaded_by(self, part: Part) -> Iterator[str]:
        for imported in (*part.imports, *part.patched, *self._spelt_out(part)):
            yield from self._graph.files_of(imported, part.path)
        if part.computes_imports and not self._facts.project.is_test_code(part.path):
            yield from self._graph.files_named_in(part.path)

    def _spelt_out(self, part: Part) -> list[Import]:
        """Its strings and its constants' as imports, if it or a function that it calls may import by one."""
        named = self._graph.named(part)
        if not any(each.computes_imports for each in (part, *named)):
            return []
        words = part.words.union(*(each.words for each in named if each.kind == "statement"))
        words |= {word.removesuffix(".py").rpartition("/")[2] for word in words if word.endswith(".py")}
        return [Import(word, None, "") for word in sorted(words) if all(map(str.isidentifier, word.split(".")))]

    def _imported_by(self, part: Part) -> Iterator[str]:
        """Modules, the packages above them, and files."""
        if part.effects & Effect.WRITES and not self._facts.project.is_test_code(part.path):
            yield from part.words  # The application's own fallback takes the place as an import would.
        if any(map(self._facts.takes_modules, (part, *self._callees[part]))):
            yield from part.words.union(*(each.words for each in self._graph.named(part) if each.kind == "statement"))
        for each in (*part.imports, *part.patched, *self._spelt_out(part)):
            yield from accumulate(f"{each.module}.{each.member}".split("."), "{}.{}".format)
        yield from self._files_loaded_by(part)


def _through_self(family: Iterable[Part], method: Part) -> Iterator[Part]:
    names = {f"{holder}.{name}" for holder in ("self", "cls") for name in method.binds}
    return (part for part in family if not names.isdisjoint(part.uses))


def _is_hook(part: Part) -> bool:
    return any(name.startswith("pytest_") for name in part.binds)
