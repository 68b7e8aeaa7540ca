"""The process that a run happens in: its environment, its working directory and the files that it writes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from chroma_lint.engine import strings
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.containers import OTHERS, Table
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.joins import join, or_else
from chroma_lint.engine.journal import journal
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.replay import Replays
from chroma_lint.engine.values import (
    MISSING,
    TRUE,
    Cause,
    Choice,
    Const,
    Influence,
    Marker,
    Obj,
    Origin,
    Unknown,
    Value,
    options,
    string,
)
from chroma_lint.results import Trace, World
from chroma_lint.system import machine
from chroma_lint.system.ambient import AMBIENT
from chroma_lint.system.environment import Environment
from chroma_lint.system.templates import what_the_template_says

REMOVED = Marker("REMOVED")
"""In the place of a file of the project. An empty slot there means that the file is as it was committed."""
IS_SHARED = " is shared"
"""After a temporary directory's name, it marks one that an import or a fixture of a wide scope made."""
WHEN_MADE = " when it was made"
"""Ends the key of a new directory's note of what skipped calls had written by then."""
MADE_ELSEWHERE = "%temp made elsewhere"
"""Among the files, it says that the directory above some new one isn't really the machine's temporary one."""
TRUE_WORDS = ("true", "1", "yes", "True", "on", "TRUE", "y", "t", "YES", "Yes", "ON", "Y")
_ALWAYS_SET = {"HOME": machine.HOME, "USERPROFILE": machine.HOME, "PWD": machine.ROOT}
_RUNNER_PREFIXES = ("PYTEST_", "VITEST", "JEST_", "NODE_TEST_", "TEST_WORKER_INDEX", "TEST_PARALLEL_INDEX")


class ReadCommitted(NamedTuple):
    """The journal's note that code looked at a file of the project."""

    path: str
    kind: str = "committed"
    """As a tuple, it mustn't equal another note."""


@dataclass(frozen=True)
class Circumstances:
    world: World
    flag: str | None
    """What the flag holds when the process starts."""
    any_environment: bool = False
    """Variables that nothing sets may hold anything, rather than being unset."""
    changed_files: tuple[tuple[str, Cause], ...] = ()
    """Those of the project that another process may have rewritten or removed."""


class FlagInfluence(Influence):
    """Decided by the flag as the process found it."""


FLAG = FlagInfluence()


READ_AMBIENT, _READ_FLAG = "read a variable or a file that nothing sets", "read the flag"
"""Notes in the journal."""


class _Accepted(NamedTuple):
    """The journal's note of a comparison of the flag."""

    words: frozenset[str]


@dataclass(frozen=True)
class _Inherited:
    """The journal's note of a read of a variable that may hold anything."""

    name: str


@dataclass
class FlagUse:
    """How a run used the flag."""

    was_read: bool = False
    early_reads: dict[str, Trace] = field(default_factory=dict)
    """The first read of each entry point that found it unset."""
    writes: list[Trace] = field(default_factory=list)
    sure_writes: list[Trace] = field(default_factory=list)
    """Those that lie under no undecided condition."""
    accepted: list[frozenset[str]] = field(default_factory=list)
    """For each comparison of its value, the words for "on" that would pass."""

    def with_notes(self, notes: Collection[Hashable]) -> FlagUse:
        accepted = sorted((note.words for note in notes if type(note) is _Accepted), key=sorted)
        return replace(self, was_read=_READ_FLAG in notes, accepted=accepted)

    def best_word(self) -> str:
        return next((word for word in TRUE_WORDS if all(word in words for words in self.accepted)), TRUE_WORDS[0])


class Process(Obj):
    __slots__ = (
        "_inherited",
        "_unrepeatable",
        "circumstances",
        "codebase",
        "environment",
        "events",
        "files",
        "flag_use",
        "flags",
        "is_test_code",
        "it",
        "replays",
    )

    is_visible = False

    def __init__(self, it: Interpreter, codebase: Codebase, circumstances: Circumstances, directory: str) -> None:
        """`directory` is the working directory, relative to the project."""
        Obj.__init__(self)
        self.it = it
        self.codebase = codebase
        self.circumstances = circumstances
        self.flags = codebase.settings.flags
        self.environment = Environment(self)
        for name in self.flags if circumstances.flag is not None else ():
            Table.store(
                self.environment, it, Const(name), Const(circumstances.flag, Origin("", 0, f"the flag {name}", FLAG))
            )
        self.files = Table()
        """What the run wrote, by absolute path."""
        for path, cause in circumstances.changed_files:
            self.files.slots[machine.absolute(path)] = join([REMOVED, Unknown(cause, doubtful=True)], cause)
        self.slots["directory"] = Const(machine.absolute(directory))
        self.is_test_code: Callable[[str], bool] = lambda path: False
        self.events: list[object] = []
        self.flag_use = FlagUse()
        self.replays = Replays(it, self._happenings)
        self._inherited: dict[str, Choice] = {}
        self._unrepeatable = 0
        it.outside.literal_bound, it.outside.flag = self._literal_bound, self._flag
        it.outside.forget_environment = self._forget_environment
        it.outside.forget_files = self._forget_files

    @property
    def read_ambient(self) -> bool:
        return journal.has_note(READ_AMBIENT)

    @read_ambient.setter
    def read_ambient(self, has_read: bool) -> None:
        journal.notes.update([READ_AMBIENT] if has_read else ())

    def note_unrepeatable(self) -> None:
        """The running set-up has left a record that a replay wouldn't."""
        self._unrepeatable += 1

    def _happenings(self) -> Hashable:
        return len(self.events), self._unrepeatable

    def _forget_environment(self, unknown: Unknown) -> None:
        self.environment.open_up(self.it, unknown.derived())
        self.it.heap.write(self, "directory", join([self.directory, unknown.derived()], unknown.cause))

    def _flag(self) -> str | None:
        """The word that it was set to on every path. A skipped call may have changed it since, in any world."""
        held = options(dict.get(self.environment.slots, self.flags[0], MISSING)) if self.flags else ()
        words = {string(each) for each in held if type(each) is not Unknown}
        return words.pop() if len(words) == 1 else None

    def _forget_files(self, unknown: Unknown) -> None:
        self.it.heap.write(self.files, OTHERS, unknown.derived())

    @property
    def directory(self) -> Value:
        return self.slots["directory"]

    def change_directory(self, path: Value) -> None:
        self.it.heap.write(self, "directory", self.resolve(path))

    def resolve(self, path: Value) -> Value:
        return lift(self.it, machine.resolve, path, self.directory)

    def fresh_directory(self, parent: Value | None = None) -> Value:
        """The path of a new temporary file or directory. It is a throwaway store wherever it is made."""
        self.replays.fresh_names += 1
        name = Const(f"/%temp{self.replays.fresh_names}", self.it.origin("a temporary directory"))
        if parent is not None and not all(map(machine.is_temporary, options(self.resolve(parent)))):
            self.it.heap.write(self.files, MADE_ELSEWHERE, TRUE)
        if journal.maker is not None:
            self.it.heap.write(self.files, f"{name.value}{IS_SHARED}", TRUE)
        with journal.only_looking():
            if (earlier := self.files.slots.get(OTHERS)) is not None:
                self.it.heap.write(self.files, f"{name.value}{WHEN_MADE}", earlier)
        return strings.concatenate(self.it, [Const(machine.TEMP), name])

    def is_in_a_tests_own_directory(self, path: str) -> bool:
        """One that is temporary, and that no other test finds."""
        name = machine.fresh_name_in(path)
        return name is not None and dict.get(self.files.slots, f"/{name}{IS_SHARED}") is None

    def is_shared_temporary(self, key: object) -> bool:
        """For a key of the files."""
        path = key[-1] if type(key) is tuple else key
        return type(path) is str and path.startswith(machine.TEMP) and not self.is_in_a_tests_own_directory(path)

    def variable(self, name: Value, default: Value, environment: Environment | None = None) -> Value:
        """An environment variable, or `default` where it is unset."""
        environment = environment or self.environment
        known = string(name)
        found = environment.get(self.it, name)
        if found is MISSING and isinstance(default, Const) and known is not None:
            place = default.origin or self.it.origin()
            origin = Origin(place.path, place.line, f"the fallback for {known}", self.influence_of(known, environment))
            return Const(default.value, origin)
        if type(found) is Choice and found is self._inherited.get(known or ""):
            # One variable is one value, so what a branch learns through any read holds for all of them.
            return self.it.each(found, lambda option: default if option is MISSING else option)
        return or_else(found, lambda: default)

    def influence_of(self, name: str, environment: Environment) -> Influence | None:
        if name in self.flags:
            return FLAG
        return AMBIENT if environment.is_inherited(name) and not name.startswith(_RUNNER_PREFIXES) else None

    def inherit(self, name: str) -> Value:
        if name in self.flags:
            return MISSING
        if name in _ALWAYS_SET:
            return Const(_ALWAYS_SET[name])
        if name.startswith(_RUNNER_PREFIXES):
            return MISSING
        self.read_ambient = True
        if not self.circumstances.any_environment:
            return MISSING
        journal.notes.add(_Inherited(name))
        if name not in self._inherited:
            with self.it.heap.timeless():
                value = self.anything(name)
                choice = self._inherited[name] = Choice((MISSING, value), value.cause, value.cause.place)
            value.born = choice.born = self.born
        return self._inherited[name]

    def needed_variables(self, used: Cause | None = None) -> tuple[str, ...]:
        """Those that nothing in the project sets, and that have to be set for the current path to be taken.

        `used` is the cause of an unknown value that the path has for certain.
        """
        inherited = self._inherited.items()
        return tuple(name for name, value in inherited if MISSING not in options(value) or value.doubt == used)

    def variables_read(self) -> tuple[str, ...]:
        """Those that nothing in the project sets, and that may hold something on the current path."""
        held = (name for name, value in self._inherited.items() if self._may_hold_something(value))
        return tuple(sorted(name for name in held if journal.has_note(_Inherited(name))))

    def _may_hold_something(self, variable: Value) -> bool:
        return any(option is not MISSING and self.it.truth(option) is not False for option in options(variable))

    def deciding_doubt(self) -> Cause | None:
        """Why the current path may not exist. Of the variables on the way, it names one that has to be set."""
        doubt = self.it.doubt
        if doubt is None or all(variable.doubt != doubt for variable in self._inherited.values()):
            return doubt
        needed = [self._inherited[name].doubt for name in self.needed_variables()]
        return needed[-1] if needed and doubt not in needed else doubt

    def anything(self, name: str) -> Unknown:
        remedy = f"Set {name} in the suite, or refuse values that are not for tests before connecting."
        reason = f"the environment variable {name} may hold anything"
        if example := what_the_template_says(self.codebase, name, self.it.place().path):
            reason = f"{reason}, and {example}"
        return Unknown(Cause(reason, self.it.place(), remedy), doubtful=True)

    def flag_as_name(self, name: str) -> Value:
        """The flag where it is a name or an attribute that can't be resolved."""
        journal.notes.add(_READ_FLAG)
        if self.circumstances.flag is None and self.environment.peek(name) is MISSING:
            self.note_flag_read(name, MISSING)
            return Const(False, self.it.origin(f"the flag {name}"))
        return Const(True, self.it.origin(f"the flag {name}"))

    def note_flag_write(self, name: str) -> None:
        if self.circumstances.world != "flagged":
            self._unrepeatable += 1
            self.flag_use.writes.append(trace := self.it.trace(f"sets {name}"))
            self.flag_use.sure_writes += [] if self.it.uncertainty or self.it.doubt else [trace]

    def note_flag_read(self, name: str, found: Value) -> None:
        journal.notes.add(_READ_FLAG)
        self._unrepeatable += found is MISSING
        if found is MISSING and self.it.entry.name not in self.flag_use.early_reads:
            self.flag_use.early_reads[self.it.entry.name] = self.it.trace(f"reads {name}, which is unset")

    def note_comparison(self, value: Value, candidates: list[Value], *, equal: bool) -> None:
        """Learns which words for "on" the code accepts. `equal` is how the comparison came out."""
        if isinstance(value, Const) and value.origin is not None and value.origin.influence is FLAG:
            words = {word for word in map(string, candidates) if word is not None and word in TRUE_WORDS}
            if words and string(value):
                journal.notes.add(_Accepted(frozenset({*words, self.circumstances.flag or ""} if equal else words)))

    def _literal_bound(self, name: str, literal: Value) -> Value:
        if name not in self.flags or not isinstance(literal, Const):
            return literal
        journal.notes.add(_READ_FLAG)
        origin = self.it.origin(f"the flag {name}")
        if self.circumstances.world == "bare":
            return Const(literal.value, origin)
        word = self.circumstances.flag
        if isinstance(literal.value, str):
            return Const(word or "", origin._replace(influence=FLAG))
        return Const(word is not None, origin)
