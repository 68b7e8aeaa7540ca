"""Which functions of a program are its entry points: those that nothing calls."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import CONSTRUCTORS, Definition
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.proof.outcomes import Outcome
from chroma_lint.proof.programs import AS_SCRIPT, entry_name
from chroma_lint.proof.records import Job
from chroma_lint.proof.search import Search
from chroma_lint.results import Place
from chroma_lint.system.process import Circumstances

_NAME_ENTRY_POINTS = ("pyproject.toml", "setup.cfg", "setup.py", "Procfile", "Dockerfile")
_User = tuple[str, Definition]


class Roots:
    def __init__(self, codebase: Codebase, loads: LoadGraph, paths: Collection[str]) -> None:
        """Only what `paths` do counts as a use."""
        self._codebase, self._loads, self._paths = codebase, loads, frozenset(paths)
        self._uses = cache(self._uses_in)
        self._users = cache(self._find_users)
        self._above = cache(lambda path: sorted(self._paths.intersection(loads.above([path]))))

    def functions(self, path: str) -> list[Definition]:
        unit = self._codebase.unit(path)
        return [each for each in (unit.outline if unit else ()) if each.kind in ("function", "method")]

    def uncalled(self, path: str) -> list[Definition]:
        return [each for each in self.functions(path) if not self._users(path, _name_of(each), each.owner, each)]

    def perhaps_uncalled(self, path: str) -> list[Definition]:
        """Those that are only referred to, or whose callers may mean another method of that name."""
        used = (each for each in self.functions(path) if self._users(path, _name_of(each), each.owner, each))
        return [each for each in used if not self._is_called(path, each, frozenset())]

    def is_used(self, path: str, definition: Definition) -> bool:
        """Whether other code names it, or the class that it lies in."""
        users = self._users(path, definition.owner or definition.defines[0], None, definition)
        return any(user.owner is None or user.owner != definition.owner for _, user in users)

    def _uses_in(self, path: str) -> dict[str, list[Definition]]:
        unit, found = self._codebase.unit(path), dict[str, list[Definition]]()
        aliases = {each.bound: each.member for d in (unit.outline if unit else ()) for each in d.facts.imports}
        for definition in unit.outline if unit else ():
            names = definition.facts.variables | definition.facts.attributes
            for name in (
                names.union(filter(None, map(aliases.get, names))) if "__all__" not in definition.defines else ()
            ):
                found.setdefault(name, []).append(definition)
        return found

    def _find_users(self, path: str, name: str, owner: str | None, definition: Definition) -> list[_User]:
        is_method = owner not in (None, name)
        nearby = (
            sorted(self._paths.intersection([path, *self._loads.loaders_of(path)])) if is_method else self._above(path)
        )
        users = ((other, each) for other in nearby for each in self._uses(other).get(name, ()))
        return [(other, each) for other, each in users if each is not definition and name not in each.defines[:1]]

    def _is_called(self, path: str, definition: Definition, asking: frozenset[Definition]) -> bool:
        """Functions that only call each other don't count."""
        return any(
            user.kind not in ("function", "method")
            or not (users := self._users(other, _name_of(user), user.owner, user))
            or not all(each in asking | {definition} for _, each in users)
            for other, user in self._callers(path, definition)
        )

    def _callers(self, path: str, definition: Definition) -> Iterator[_User]:
        name = _name_of(definition)
        for other, user in self._users(path, name, definition.owner, definition):
            if name in user.facts.calls and definition.owner in (None, name, user.owner):
                yield other, user


def _name_of(definition: Definition) -> str:
    name = definition.defines[0]
    return definition.owner if definition.owner is not None and name in CONSTRUCTORS else name


def run_programs(
    search: Search,
    roots: Roots,
    paths: Sequence[str],
    circumstances: Circumstances,
    sure_way: Callable[[object], Iterable[Place]],
) -> list[Outcome]:
    """Each file as a script, and its uncalled functions. Then those that no certain way to a site has led through."""

    def jobs(functions: Callable[[str], list[Definition]], *first: str) -> list[Job]:
        names = {path: (*first, *(entry_name(path, each) for each in functions(path))) for path in paths}
        return [Job("program", (path,), circumstances=circumstances, only=only) for path, only in names.items() if only]

    def visited(outcome: Outcome) -> Iterable[Place]:
        if circumstances.world != "production":
            return search.leaking([outcome])
        return [way[-1] for event in outcome.events if (way := list(sure_way(event)))]

    found = search.run_programs(jobs(roots.uncalled, AS_SCRIPT), [], visited)
    passed: dict[str, set[int]] = {}
    for place in (place for outcome in found for event in outcome.events for place in sure_way(event)):
        passed.setdefault(place.path, set()).add(place.line)

    def unexplored(path: str) -> list[Definition]:
        lines = passed.get(path, set())
        return [
            each
            for each in roots.perhaps_uncalled(path)
            if lines.isdisjoint(range(each.first_line, each.last_line + 1))
        ]

    return [*found, *search.run_programs(jobs(unexplored), found, visited)]


def called_only_by_tests(
    codebase: Codebase, loads: LoadGraph, is_test_code: Callable[[str], bool], entries: Collection[str]
) -> Iterator[str]:
    """Those of production's entry points that are functions which tests use, and nothing else does."""
    roots = Roots(codebase, loads, [path for path in codebase.files if not is_test_code(path)])
    manifests = [codebase.text_of(path) for path in codebase.project.files if path.endswith(_NAME_ENTRY_POINTS)]
    for path in sorted({entry.partition("() in ")[2] for entry in entries} - {""}):
        units = filter(None, map(codebase.unit, filter(is_test_code, sorted(loads.above([path])))))
        in_tests = {name for unit in units for definition in unit.outline for name in definition.mentions}
        for definition in (each for each in roots.functions(path) if entry_name(path, each) in entries):
            name = definition.owner or definition.defines[0]
            # A decorator such as `@app.get` hands the function to a framework, and `app.cli:main` to a launcher.
            is_handed_out = len(definition.defines) > 1 or any(f":{name}" in text for text in manifests)
            if name in in_tests and not is_handed_out and not roots.is_used(path, definition):
                yield entry_name(path, definition)
