"""Edits as data, so that those of several findings can be put together."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import libcst as cst

from chroma_lint.results import Leak


@dataclass(frozen=True)
class Write:
    """A whole file, which need not exist yet."""

    path: str
    data: bytes


@dataclass(frozen=True)
class Splice:
    """New text for a range of a JavaScript file's bytes."""

    path: str
    start: int
    end: int
    text: str


@dataclass(frozen=True, eq=False)
class Replace:
    path: str
    old: cst.CSTNode
    new: cst.CSTNode


@dataclass(frozen=True)
class Import:
    """Of a standard module."""

    path: str
    module: str


@dataclass(frozen=True)
class Define:
    """A statement that follows the imports."""

    path: str
    code: str


@dataclass(frozen=True)
class SetVariable:
    """Before the project's code is imported."""

    path: str
    name: str
    value: str


@dataclass(frozen=True)
class Redirect:
    """Assigns a temp directory to a target. All that stand for one real directory get the same."""

    path: str
    directory: str
    target: str
    module: str = ""
    """The project's module that the target belongs to. Without one, it is an environment variable."""


@dataclass(frozen=True)
class CreateDatabase:
    path: str
    name: str
    admin: str
    """The code that builds an admin client."""
    is_on_disk: bool


Edit = Write | Splice | Replace | Import | Define | SetVariable | Redirect | CreateDatabase


class Proposal(NamedTuple):
    edits: tuple[Edit, ...]
    leaks: tuple[Leak, ...] = ()
    """Those that it is meant to close."""
    notes: tuple[str, ...] = ()
    """What it leaves to the user."""


def clash(one: Edit, other: Edit) -> bool:
    """Whether the two have to be made one after the other."""
    if one.path != other.path or one == other:
        return False
    if isinstance(one, Replace) and isinstance(other, Replace):
        return one.old is other.old and not one.new.deep_equals(other.new)
    if isinstance(one, Splice) and isinstance(other, Splice):
        return one.start < other.end and other.start < one.end
    return isinstance(one, Write) or isinstance(other, Write)
