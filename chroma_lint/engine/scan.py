"""What a whole file's syntax tree holds, without where. It tells which files deserve a closer look."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

HOLE = "{}"
"""Stands for a part of a text that is computed."""
_END = "\0"


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """A set of words, kept as one string: a project has millions, and they are mostly searched for a part."""

    joined: str = _END

    @staticmethod
    def of(words: Iterable[str]) -> Vocabulary:
        return Vocabulary(_END.join(["", *sorted(word.replace(_END, " ") for word in words), ""]))

    def __contains__(self, word: str) -> bool:
        return f"{_END}{word}{_END}" in self.joined

    def __iter__(self) -> Iterator[str]:
        return iter(self.joined.split(_END)[1:-1])

    def has_any(self, words: Iterable[str]) -> bool:
        return any(map(self.__contains__, words))

    def holds(self, part: str) -> bool:
        return part in self.joined

    def holding(self, part: str) -> list[str]:
        return [word for word in self if part in word] if part in self.joined else []


class Scan(NamedTuple):
    """It may say too much, never too little. Layout, comments and the way of quoting leave no trace in it."""

    imports: tuple[str, ...]
    """Every module that the file may load, at any depth, spelt as `ir.Import.module` is."""
    imports_in_texts: tuple[str, ...]
    """Those of the code in its strings."""
    strings: tuple[str, ...]
    """The dotted module names and the paths of scripts in its strings."""
    loads_by_computed_name: bool
    names: Vocabulary
    """Of variables, definitions, parameters, keywords and members."""
    members: Vocabulary
    """Those that it asks a value for, unless `dotted` has them."""
    dotted: Vocabulary
    """What it uses of its imports, by the modules' own names: `os.system`. With `os.*` if it hands `os` on."""
    calls: Vocabulary
    """The last name of each callee."""
    stores: Vocabulary
    """The members that it assigns, each with the name before it, if there is one: `holder.member`."""
    handed: Vocabulary
    """For `first_arguments`."""
    texts: Vocabulary
    """Its strings, and those that it puts together from them."""
    bases: Vocabulary = Vocabulary()
    """For Python: the last names in the headers of its classes."""
    decorating: Vocabulary = Vocabulary()
    """For Python: the packages that its decorators come from."""

    def spells(self, word: str) -> bool:
        """Whether it is part of a name or a text."""
        if self.names.holds(word) or self.dotted.holds(word) or self.texts.holds(word):
            return True
        module, _, member = word.rpartition(".")
        return f"{module}.*" in self.dotted and (member in self.names or member in self.texts)

    def speaks_of(self, word: str) -> bool:
        """In any case. `word` is in lower case."""
        return word in self.names.joined.lower() or word in self.texts.joined.lower()

    @property
    def first_arguments(self) -> Iterator[tuple[str, str]]:
        """Each callee whose first argument is a text, with that text if it is one word."""
        return ((callee, word) for callee, _, word in (each.rpartition(" ") for each in self.handed))

    def as_json(self) -> list[Any]:
        return [each.joined if isinstance(each, Vocabulary) else each for each in self]

    @staticmethod
    def from_json(row: Iterable[Any]) -> Scan:
        kinds: dict[type, Any] = {str: Vocabulary, bool: bool, list: tuple, tuple: tuple}
        return Scan(*(kinds[type(each)](each) for each in row))


def handed(callee: str, text: str) -> str:
    """An entry of `Scan.handed`."""
    return f"{callee} {text if text.split() == [text] else ''}"
