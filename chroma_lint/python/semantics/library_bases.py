"""A class of the project's that extends a library's, which has no model. The base may call any method in any use."""

from __future__ import annotations

from collections.abc import Iterable

from chroma_lint.engine import ir, libraries
from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.keepers import callbacks_in
from chroma_lint.engine.searching import nodes_among
from chroma_lint.engine.values import Cause, Value, options
from chroma_lint.python.semantics import public_parts, singletons
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.library import KNOWN_FAMILIES, names_exception
from chroma_lint.python.semantics.objects import Class, External, Instance


def note_definition(py: Python, cls: Class, keywords: Iterable[Value]) -> None:
    """The library may find it among its base's subclasses, and keeps what the class statement hands it."""
    singletons.inherit(py, cls)
    handed = callbacks_in(py.it, keywords) if cls.foreign else []
    if handed:
        libraries.may_call(py.it, handed, Cause(f"the base of {cls.name} may call it", py.it.place()))
    for base in _of_strangers(py, cls):
        for value in (cls, *handed):
            py.library.note_stored(base, value, value)


def note_creation(py: Python, cls: Class, made: Value) -> None:
    """Any base may call what the class's fields hold, such as a default. A stranger may also call hooks."""
    if cls.foreign and _leads_on(py, made):
        hooks = [made] if _of_strangers(py, cls) else public_parts.held_by_fields(py, cls)
        libraries.may_call(py.it, hooks, Cause(f"the base of {cls.name} may call it for a new object", py.it.place()))


def note_metaclass(py: Python, cls: Class, metaclass: External) -> None:
    if metaclass in _of_strangers(py, cls):
        singletons.note_wrapper(py, cls)


def note_use(py: Python, value: Value, method: str) -> None:
    """For a special method, or an attribute, that the class may inherit."""
    for each in options(value):
        if type(each) is Instance and each.cls.foreign and _leads_on(py, each):
            cause = Cause(f"{each.cls.name} may inherit a {method} that calls it", py.it.place())
            libraries.may_call(py.it, [each], cause)


def note_read(py: Python, instance: Instance, name: str) -> None:
    """It may be a property. A method that is called gets the object in any case."""
    if name[:1] != "_" and _leads_on(py, instance) and not py.it.frame.module.is_model:
        calls = (node for node in nodes_among([py.it.frame.statement]) if type(node) is ir.Call)
        if not any(type(call.callee) is ir.Attribute and call.callee.name == name for call in calls):
            note_use(py, instance, name)


def _leads_on(py: Python, value: Value) -> bool:
    return leads_to(value, py.it.wanted & py.it.reach.sites)


def _of_strangers(py: Python, cls: Class) -> list[External]:
    """The bases of which nothing at all is known. What a test case's base may call is the runner's matter."""
    external = (base for base in cls.foreign if isinstance(base, External))
    bases = (base for base in external if not names_exception(base.name) and not base.name.endswith("TestCase"))
    return [
        base
        for base in bases
        if py.library.models.is_unknown(base.name.partition(".")[0]) and not base.name.startswith(KNOWN_FAMILIES)
    ]
