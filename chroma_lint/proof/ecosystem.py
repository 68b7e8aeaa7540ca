"""What the analysis asks of a language, its libraries and its test runners."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from chroma_lint.engine.source import Definition
from chroma_lint.engine.values import Value
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.run import Run
from chroma_lint.proof.sites import Site
from chroma_lint.proof.stub_events import StubEvent
from chroma_lint.results import Place


@dataclass(frozen=True)
class Phrases:
    """Pieces of remedies, in the language's own terms. `{flag}` stands for the flag's name."""

    test_database: str
    """An argument that picks a test database under the flag."""
    other_cures: str
    """The other ways to isolate a client."""
    set_flag: str
    """How and where a suite sets the flag in time."""
    create_database: str


class Program(Protocol):
    """One process in which code is run without tests. Each method is called inside `Driver.step`."""

    def load(self, path: str, *, as_main: bool) -> Value:
        """Loads a file, as a module or as the script that was started."""

    def call(self, module: Value, definition: Definition, argument: Value) -> None:
        """Calls a function, class or method of a loaded module, if it can be found.

        Every required argument, also of the constructor that a method needs, is unknown for the same reason as
        `argument`. If that is doubtful, so are the optional ones and the receiver's attributes.
        """


class Ecosystem(Protocol):
    language: str
    phrases: Phrases

    @property
    def depends_on_launch(self) -> bool:
        """Whether a suite is set up differently when a script starts it than when the runner is started plainly."""

    def loads(self, path: str) -> Iterable[str]:
        """The files that a file may load or start, at any time. It may say too much, never too little."""

    def census(self) -> Sequence[Site]:
        """Every site of the language."""

    def may_hold_site(self, path: str) -> bool:
        """By the look of its bytes, for a file that doesn't parse."""

    def landmarks(self, sites: Sequence[Site]) -> Iterable[tuple[Place, int]]:
        """Places other than sites that runs must visit, each with its bit from `index.reach`.

        With neither sites nor landmarks, no suite is run.
        """

    def is_test_code(self, path: str) -> bool:
        """Whether a file belongs to the tests: a test, or their set-up, helpers and mocks."""

    def test_files(self) -> Sequence[str]:
        """The files that the runners load by themselves. None if the language has no tests here."""

    def run_suites(self, run: Run) -> None:
        """Runs every suite, each process through a driver of its own."""

    def stub_events(self, flag_word: str) -> Sequence[StubEvent]:
        """What one whole run of each suite, in the runner's default order, does with stubs."""

    def program(self, driver: Driver) -> Program:
        """Sets the language up in a driver's new process."""
