"""What some code may do, with all that it names: a set of marks, kept as the bits of one number."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from chroma_lint.engine.source import CALLED, ELEMENTS, LOOK, WHOLE


class Trait:
    """The lowest marks. The targets follow them, and then those that have a name. An `IntFlag` would be too slow."""

    ALTERS_PROCESS = 1
    """It changes the environment, the import system or another module for a while, or starts a process."""
    LASTS = 2
    """It may leave such a change behind."""
    REBINDS = 4
    """It assigns a global or an attribute of a class."""
    LOADS_ANYTHING = 8
    READS_ENVIRONMENT = 16
    WRITES_FILES = 32
    COMPUTES_NAMES = 64
    ASKS_BY_NAME = 128
    """It asks the test runner for a fixture by name."""
    TRIES_ANY_FILE = 256
    """It is a test that lists files, and loads or starts code by a computed name."""
    RUNS_TEXT = 512
    """It runs code from a string or picks among the loaded modules, which may lead to any file in sight."""
    REMOVES_FILES = 1024
    LEADS_ANYWHERE = 2048
    """It redirects a request, or builds what annotations name. Only a run shows where that leads."""
    STARTS_WORK = 4096
    """It starts a thread or a task, which may go on after it."""
    AWAITS = 8192
    """In a language where a call runs on by itself if nobody waits for it."""
    PAUSES = 16384
    """It may keep its thread waiting."""
    SENDS_REQUESTS = 32768
    """It has a client of an application in the same process, or passes a request on, and so may run any route."""
    STARTS_PROGRAMS = 65536


TRAIT_BITS = 17
_KEPT_FOOTPRINTS = 512


class Unnamed(NamedTuple):
    """The journal's note that no function of this name, in the files in sight, leads to a target."""

    name: str


class Kind(IntEnum):
    """The kinds of named marks. See `Facts` for those without a word here."""

    VARIABLE, ATTRIBUTE, STORES, REBINDS, EXPOSES, OPENS = range(6)
    GLOBAL = 6
    """A variable that may hold state, as its file and its name with a colon between. No name: the module."""
    ASSIGNED = 7
    """A global that may be assigned, spelt in the same way."""
    LOADS = 8
    """A file that may be loaded."""
    FILLS = 9
    FILLED = 10
    """Like STORES and ASSIGNED, for what is only assigned while it is empty."""
    ALTERS = 11
    CALLED_ON = 12
    LIBRARY = 13
    """A package that may keep what it is handed, as `package_of` spells it."""
    IMPORTED = 14
    """Any package that isn't the project's, and the files of its own that a runner may mock."""


_OF_OBJECTS = (Kind.ATTRIBUTE, Kind.STORES, Kind.FILLS, Kind.ALTERS, Kind.EXPOSES, Kind.OPENS, Kind.CALLED_ON)


def package_of(name: str) -> str:
    """For the name of a module, or of a member of one."""
    return name.partition(".")[0].partition("/")[0]


class Marks:
    """Gives each named mark its bit."""

    def __init__(self, targets: int) -> None:
        """`targets` is their number."""
        self.target_mask = (1 << targets) - 1
        self.positions: list[dict[str, int]] = [{} for _ in Kind]
        self.names: list[str] = [""] * (TRAIT_BITS + targets)
        self.kinds: list[Kind | None] = [None] * len(self.names)
        self.masks = [0 for _ in Kind]
        self.footprint = lru_cache(maxsize=_KEPT_FOOTPRINTS)(partial(Footprint, self))
        """The same few come up again and again, and each remembers what it was asked."""

    def bit(self, kind: Kind, name: str) -> int:
        position = self.positions[kind].get(name)
        if position is None:
            position = self.positions[kind][name] = len(self.names)
            self.names.append(name)
            self.kinds.append(kind)
            self.masks[kind] |= 1 << position
        return 1 << position


class _Answers(dict[str, int]):
    """A lookup here is several times as quick as a call."""

    __slots__ = ("_ask",)

    def __init__(self, ask: Callable[[str], int]) -> None:
        self._ask = ask

    def __missing__(self, name: str) -> int:
        answer = self[name] = self._ask(name)
        return answer


class Footprint:
    def __init__(self, marks: Marks, bits: int) -> None:
        self._marks = marks
        self.bits, self._width = bits, bits.bit_length()
        self.traits = bits & ((1 << TRAIT_BITS) - 1)
        self.targets = (bits & marks.target_mask << TRAIT_BITS) >> TRAIT_BITS

    def __or__(self, other: Footprint) -> Footprint:
        bits = self.bits | other.bits
        return self if bits == self.bits else other if bits == other.bits else self._marks.footprint(bits)

    def with_bits(self, bits: int) -> Footprint:
        return self if bits == self.bits else self._marks.footprint(bits)

    def only(self, *kinds: Kind) -> Footprint:
        """Without the named marks of other kinds."""
        unnamed = (self._marks.target_mask + 1 << TRAIT_BITS) - 1
        return self.with_bits(self.bits & sum((self._marks.masks[kind] for kind in kinds), unnamed))

    def without(self, other: Footprint) -> Footprint:
        return self.with_bits(self.bits & ~other.bits)

    @cached_property
    def for_objects(self) -> Footprint:
        """What the code may do with any object that it is given, as opposed to what it finds by itself."""
        return self.with_bits(self.bits & sum((self._marks.masks[kind] for kind in _OF_OBJECTS), Trait.COMPUTES_NAMES))

    @cached_property
    def size(self) -> int:
        """Grows with the amount of code."""
        return self.bits.bit_count()

    def has(self, kind: Kind, name: str) -> bool:
        position = self._marks.positions[kind].get(name)
        if position is None or position >= self._width:
            return False
        return self._bytes[position >> 3] >> (position & 7) & 1 == 1

    @cached_property
    def attributes(self) -> Mapping[str, int]:
        """For any name, whether the code names such an attribute."""
        return _Answers(partial(self.has, Kind.ATTRIBUTE))

    @cached_property
    def uses(self) -> Mapping[str, int]:
        """For any variable or attribute, how much of its value the code may change or let out."""
        return _Answers(self._use_of)

    def _use_of(self, name: str) -> int:
        if not name or self.has(Kind.EXPOSES, name):
            return WHOLE
        return ELEMENTS if self.has(Kind.OPENS, name) else CALLED if self.has(Kind.CALLED_ON, name) else LOOK

    def has_any(self, kind: Kind) -> bool:
        return bool(self.bits & self._marks.masks[kind])

    @cached_property
    def has_changing_code(self) -> bool:
        """For that of a global, which is itself one of the marks."""
        globals_named = (self.bits & self._marks.masks[Kind.GLOBAL]).bit_count()
        return self.has_any(Kind.STORES) or self.has_any(Kind.EXPOSES) or globals_named > 1

    def names(self, kind: Kind, *, beyond: Footprint | None = None) -> Iterator[str]:
        """In no set order."""
        return self._names_of(self.bits & self._marks.masks[kind] & ~(beyond.bits if beyond else 0))

    def every_name(self) -> set[str]:
        return set(self._names_of(self.bits))

    def _names_of(self, bits: int) -> Iterator[str]:
        digits = bin(bits)
        index = digits.find("1")
        while index >= 0:
            yield self._marks.names[len(digits) - 1 - index]
            index = digits.find("1", index + 1)

    @cached_property
    def _bytes(self) -> bytes:
        """Shifting a long number takes as long as copying it."""
        return self.bits.to_bytes(len(self._marks.names) // 8 + 1, "little")
