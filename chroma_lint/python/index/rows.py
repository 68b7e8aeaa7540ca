"""The classes that an ORM maps. A query gives their objects without naming them."""

from __future__ import annotations

from typing import NamedTuple

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import names

ORMS = names("beanie django flask_sqlalchemy mongoengine peewee sqlalchemy sqlmodel tortoise")
_BASES = names("Base BaseModel Document Model SQLModel")


class Method(NamedTuple):
    path: str
    position: int
    """In the file's outline."""
    line: int


def row_methods(codebase: Codebase) -> dict[str, list[Method]]:
    """By name."""
    found: dict[str, list[Method]] = {}
    for path in codebase.sources("python"):
        uses_orm = any(name.partition(".")[0] in ORMS for name in codebase.scan(path).imports)
        may_map = uses_orm or "Model" in codebase.scan(path).bases or codebase.spells(path, "__tablename__")
        unit = codebase.unit(path) if may_map else None
        outline = unit.outline if unit else ()
        mapped = {each.defines[0] for each in outline if each.kind == "class" and each.mentions & _BASES}
        mapped |= {each.owner for each in outline if each.owner and "__tablename__" in each.defines}
        for position, each in enumerate(outline):
            if each.kind == "method" and each.owner in mapped:
                found.setdefault(each.defines[0], []).append(Method(path, position, each.first_line))
    return found
