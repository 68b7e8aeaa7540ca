"""Entry points without tests: every module, and every function that nothing calls."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from chroma_lint.chroma.events import Connection
from chroma_lint.engine.source import Definition
from chroma_lint.engine.values import MISSING, Cause, Unknown, Value
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.ecosystem import Ecosystem, Program
from chroma_lint.proof.reach import SITES
from chroma_lint.proof.run import Run
from chroma_lint.results import Place

_MAKERS = ("__init__", "__new__", "__post_init__", "constructor")
_NAME_ENTRY_POINTS = ("pyproject.toml", "setup.cfg", "setup.py", "Procfile", "Dockerfile")


def run_programs(run: Run, ecosystem: Ecosystem, paths: Sequence[str]) -> None:
    hot = [path for path in paths if run.reach.at(path) & run.wanted & SITES]
    if not hot:
        return
    driver = Driver(run)
    program = ecosystem.program(driver)
    roots = _Roots(run, frozenset(paths))

    def still_wanted() -> Iterable[str]:
        return (path for path in sorted(hot, key=run.reach.distance) if run.reach.at(path) & run.wanted & SITES)

    for path in still_wanted():
        run.progress(path)
        with driver.apart():
            driver.step(path, (), run.reach.at(path), partial(program.load, path, as_main=True))
        _call_each(driver, program, path, roots.uncalled(path))
    for path in still_wanted():
        _call_each(
            driver, program, path, [each for each in roots.perhaps_uncalled(path) if _is_unexplored(driver, path, each)]
        )


def called_only_by_tests(run: Run, entries: Collection[str]) -> Iterator[str]:
    """Those of production's entry points that are functions which tests use, and nothing else does."""
    codebase, loads = run.codebase, run.reach.loads
    roots = _Roots(run, frozenset(path for path in codebase.files if not run.is_test_code(path)))
    manifests = [codebase.content(path) for path in codebase.project.files if path.endswith(_NAME_ENTRY_POINTS)]
    for path in sorted({entry.partition("() in ")[2] for entry in entries} - {""}):
        units = filter(None, map(codebase.unit, filter(run.is_test_code, sorted(loads.above([path])))))
        in_tests = {name for unit in units for definition in unit.outline for name in definition.mentions}
        for definition, _ in run.reach.definitions(path):
            if definition.kind not in ("function", "method") or _entry_name(path, definition) not in entries:
                continue
            name = definition.owner or definition.defines[0]
            # A decorator such as `@app.get` hands the function to a framework, and `app.cli:main` to a launcher.
            is_handed_out = len(definition.defines) > 1 or any(f":{name}".encode() in text for text in manifests)
            if name in in_tests and not is_handed_out and not roots.is_used(path, definition):
                yield _entry_name(path, definition)


def _entry_name(path: str, definition: Definition) -> str:
    return f"{'.'.join(filter(None, (definition.owner, definition.defines[0])))}() in {path}"


def run_by_itself(run: Run, ecosystem: Ecosystem, place: Place) -> None:
    """Runs the definition around a place with arguments that may be anything."""
    unit = run.codebase.unit(place.path)
    around = [each for each in unit.outline if each.first_line <= place.line <= each.last_line] if unit else []
    driver = Driver(run)
    functions = [each for each in around[-1:] if each.kind in ("function", "method")]
    cause = Cause("any caller may pass anything", place)
    _call_each(driver, ecosystem.program(driver), place.path, functions, cause, always_load=True)


def _call_each(
    driver: Driver,
    program: Program,
    path: str,
    definitions: Iterable[Definition],
    doubt: Cause | None = None,
    *,
    always_load: bool = False,
) -> None:
    definitions = list(definitions)
    loaded: list[Value] = [MISSING]
    if not definitions and not always_load:
        return
    heap, reach = driver.it.heap, driver.run.reach
    position = heap.mark()
    ending = driver.step(path, (), reach.at(path), lambda: loaded.append(program.load(path, as_main=False)))
    if ending.raised is not None:
        # With other variables set it may load; if it never does, what it would have defined is in doubt.
        driver.process.read_ambient = True
        if driver.run.circumstances.any_environment:
            driver.it.note_gap(Cause(f"loading {path} seems to raise an exception", Place(path, 1)), reach.at(path))
    module = loaded[-1]
    for definition in definitions if module is not MISSING else ():
        place = Place(path, definition.first_line)
        remedy = "Give the parameter a default, or call the function from a test."
        argument = Unknown(
            doubt or Cause("nothing calls the function, so its arguments may be anything", place, remedy),
            doubtful=doubt is not None,
        )
        with driver.apart():
            driver.step(
                _entry_name(path, definition),
                (),
                reach.at(path, definition.first_line),
                partial(program.call, module, definition, argument),
            )
    if driver.run.has_spare_fuel:
        heap.rewind(position)


def _is_unexplored(driver: Driver, path: str, definition: Definition) -> bool:
    """Whether no certain path has led through the definition to a site."""
    connections = (event for event in driver.process.events if isinstance(event, Connection) and event.doubt is None)
    places = (step.place for connection in connections for step in connection.trace)
    return not any(
        place.path == path and definition.first_line <= place.line <= definition.last_line for place in places
    )


class _Roots:
    def __init__(self, run: Run, paths: frozenset[str]) -> None:
        self.run = run
        self.paths = paths

    def _functions(self, path: str) -> list[Definition]:
        found = self.run.reach.definitions(path)
        return [each for each, bits in found if bits & self.run.wanted & SITES and each.kind in ("function", "method")]

    def uncalled(self, path: str) -> list[Definition]:
        return [each for each in self._functions(path) if not self._users(path, each)]

    def is_used(self, path: str, definition: Definition) -> bool:
        """Whether other code names it, or the class that it lies in."""
        whole = replace(definition, defines=(definition.owner,), owner=None) if definition.owner else definition
        return any(user.owner is None or user.owner != definition.owner for _, user in self._users(path, whole))

    def perhaps_uncalled(self, path: str) -> list[Definition]:
        """Those that are only referred to, or whose callers may mean another method of that name."""
        return [each for each in self._functions(path) if self._users(path, each) and not self._is_called(path, each)]

    def _users(self, path: str, definition: Definition) -> list[tuple[str, Definition]]:
        name, reach = _name_of(definition), self.run.reach
        nearby = (
            reach.loads.above([path])
            if definition.owner is None or name == definition.owner
            else [path, *reach.loads.loaders_of(path)]
        )
        return [
            (other, each)
            for other in sorted(self.paths.intersection(nearby))
            for each, _ in reach.definitions(other)
            if name in each.mentions
            and each.kind != "import"
            and name not in each.defines[:1]
            and each is not definition
        ]

    def _is_called(self, path: str, definition: Definition, asking: frozenset[Definition] = frozenset()) -> bool:
        """By the look of the text. Functions that only call each other don't count."""
        name = _name_of(definition)
        receiver = r"(?:self|cls|this)\." if definition.owner not in (None, name) else r"\b"
        call = re.compile(rf"{receiver}{re.escape(name)}\s*\(".encode())
        for other, user in self._users(path, definition):
            lines = self.run.codebase.content(other).splitlines()[user.first_line - 1 : user.last_line]
            if user not in asking and call.search(b"\n".join(lines)):
                is_root = user.kind not in ("function", "method") or not self._users(other, user)
                if is_root or len(asking) > 8 or not self._calls_back(other, user, asking | {definition}):
                    return True
        return False

    def _calls_back(self, path: str, definition: Definition, asking: frozenset[Definition]) -> bool:
        return all(user in asking for _, user in self._users(path, definition))


def _name_of(definition: Definition) -> str:
    name = definition.defines[0]
    return definition.owner if definition.owner is not None and name in _MAKERS else name
