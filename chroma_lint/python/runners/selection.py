"""Which of the tests under one chain of conftests a large suite runs alone.

A test runs if its own names lead to a target. Where only the automatic fixtures and the hooks do, one test stands for
all that these can't tell apart.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence

from chroma_lint.engine.containers import reach_of
from chroma_lint.engine.values import integer
from chroma_lint.proof.reach import DESTRUCTION, FLAG_WRITE, SITES
from chroma_lint.python.runners.fixtures import Visible
from chroma_lint.python.runners.session import Session, Test

ALONE = SITES | FLAG_WRITE | DESTRUCTION
"""What a test is run alone for."""
_QUOTED = re.compile(r"""["']/?([A-Za-z_]\w+)[/.\w]*["']""")
_LOOKS_AT_TESTS = frozenset({"request", "item", "items"})


class Selection:
    def __init__(self, session: Session, conftests: Sequence[str], modules: Sequence[str]) -> None:
        self.session, self.run, self.modules = session, session.driver.run, modules
        self._holders = [*(plugin.path for plugin in session.plugins), *conftests]
        visible = Visible(session.py, session.shared_fixtures(modules[0]) if modules else [])
        automatic = visible.closure(visible.autouse)
        self._fixture_names = frozenset(visible.by_name)
        self._automatic_names = sorted({fixture.name for fixture in automatic})
        self._hooks = self._hook_targets()
        self._automatic = (session.targets_of_fixtures(automatic) | self._hooks) & ALONE
        self._by_name = self._targets_by_name(visible)
        self._telling = sorted(self._telling_words()) if self._automatic else []
        self._covered_modules: set[Hashable] = set()
        self._covered_tests: set[Hashable] = set()

    def ranked_modules(self) -> Iterator[str]:
        """The most promising first. Each is chosen when the one before it has run."""
        distance = self.run.reach.distance
        ranked = sorted(self.modules, key=lambda path: (not self._targets_of_module(path), distance(path)))
        for index, path in enumerate(ranked):
            is_new = self.run.wanted & self._automatic and self._kind_of_module(path) not in self._covered_modules
            if not index or is_new or self.run.is_worth_running(self._targets_of_module(path)):
                yield path

    def tests_among(self, tests: Sequence[Test]) -> Iterator[Test]:
        """Of one module. Each is chosen when the one before it has run."""
        self._covered_tests = set()
        alike: dict[Hashable, list[Test]] = {}
        for test in tests:
            alike.setdefault(_shape(test), []).append(test)
        ends = {id(test) for cases in alike.values() for test in (cases[0], cases[-1])}
        for test in tests:
            if self.run.has_spare_fuel or (id(test) in ends and self._targets_of_test(test) & self.run.wanted & ALONE):
                yield test

    def note_run(self, test: Test) -> None:
        """The test wasn't skipped."""
        self._covered_tests.add(self._kind_of_test(test))
        if self._automatic:
            self._covered_modules.add(self._kind_of_module(test.item.module.path))

    def _targets_of_module(self, path: str) -> int:
        targets = SITES if path in self.session.config.doctest_modules else self.run.reach.at(path)
        for name, bits in self._by_name.items():
            targets |= bits if self.run.codebase.spells(path, name) else 0
        return targets & ALONE

    def _targets_of_test(self, test: Test) -> int:
        item, automatic = test.item, test.all_targets | self._hooks
        # The graph may have learnt more since the test was collected.
        targets = test.targets | self.session.targets_of_call(item.function)
        for value in item.parameters.values():
            targets |= reach_of(value)
        if not automatic & ~targets & ALONE or self._kind_of_test(test) not in self._covered_tests:
            return targets | automatic
        # It may use an object that an automatic fixture gave to its class.
        return targets | (automatic & self.run.reach.runs(item.place.path, item.place.line))

    def _kind_of_module(self, path: str) -> Hashable:
        def spells(text: str) -> bool:
            return self.run.codebase.spells(path, text.encode())

        words = (w for w in self._telling if w in path or spells(w if w in self._fixture_names else f"mark.{w}"))
        return *words, *(name for name in self._automatic_names if spells(f"def {name}(") or spells(f'"{name}"'))

    def _kind_of_test(self, test: Test) -> Hashable:
        item = test.item
        names = {*(mark.name for mark in item.marks), *(fixture.name for fixture in test.fixtures)}
        words = (word for word in self._telling if word in names or word in item.name)
        given = {**item.parameters, **item.fixture_parameters}
        automatic = test.visible.closure(test.visible.autouse)
        return *words, *((each, each.name in given and given[each.name].identity()) for each in automatic)

    def _hook_targets(self) -> int:
        targets = 0
        for definition, bits in (pair for path in self._holders for pair in self.run.reach.definitions(path)):
            targets |= bits if any(name.startswith("pytest_runtest") for name in definition.defines) else 0
        return targets

    def _targets_by_name(self, visible: Visible) -> dict[bytes, int]:
        """What a test may reach by asking for a fixture, or for a parameter that a hook supplies."""
        found = {name: self.session.targets_of_fixtures(visible.closure([name])) for name in visible.by_name}
        found["client"] = found.get("client", 0) | found.get("app", 0)
        for path in self._holders:
            for definition, bits in self.run.reach.definitions(path):
                is_hook = "pytest_generate_tests" in definition.defines
                for word in self._quoted(path, definition.first_line) if is_hook else ():
                    found[word] = found.get(word, 0) | bits
        return {name.encode(): bits for name, bits in found.items() if bits}

    def _telling_words(self) -> set[str]:
        """The strings that fixtures and hooks may compare with a test's marks, path and fixtures."""
        words: set[str] = set()
        for path in self._holders:
            unit = self.run.codebase.unit(path)
            for definition in unit.outline if unit else ():
                if not _LOOKS_AT_TESTS.isdisjoint(definition.mentions):
                    words.update(self._quoted(path, definition.first_line))
        return words

    def _quoted(self, path: str, line: int) -> list[str]:
        return _QUOTED.findall(self.run.codebase.text_around(path, line))


def _shape(test: Test) -> Hashable:
    """Equal for cases of one test that differ only in how large some numbers are."""
    values = (*test.item.parameters.values(), *test.item.fixture_parameters.values())
    return test.item.name, *("many" if (integer(value) or 0) > 1 else value.identity() for value in values)
