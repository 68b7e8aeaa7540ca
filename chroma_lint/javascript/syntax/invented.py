"""The variables and keys that lowering invents. Each holds a `%`, so no name in a program can be the same."""

from __future__ import annotations

from typing import NewType

Invented = NewType("Invented", str)

CLASS = Invented("%class")
"""The class around the code."""
HOME = Invented("%home")
"""The object above which `super` looks."""
TARGET = Invented("%target")
"""`new.target`, and the keyword under which it is passed."""
DEFAULT_EXPORT = Invented("%default")
DYNAMIC_IMPORT = Invented("%import")
"""The function that `import(...)` calls."""
MAKE_ELEMENT = Invented("%element")
"""The function that a JSX element calls."""
_PATTERN, _PRIVATE = "%argument", "#%"


def temporary(serial: int) -> Invented:
    return Invented(f"%{serial}")


def exported_again(name: str) -> Invented:
    """The variable behind `export { name } from "other"`."""
    return Invented(f"%from {name}")


def pattern_parameter(index: int) -> Invented:
    """The parameter that holds an argument until it is destructured."""
    return Invented(f"{_PATTERN}{index}")


def is_pattern_parameter(name: str) -> bool:
    return name.startswith(_PATTERN)


def private_key(owner: str, name: str) -> Invented:
    """The key of a class's `#name`, which differs from that of the same name in its parent."""
    return Invented(f"{_PRIVATE}{owner}.{name[1:]}")


def is_private_key(key: object) -> bool:
    return type(key) is str and key.startswith(_PRIVATE)
