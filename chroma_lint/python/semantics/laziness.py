"""Objects that connect when they are asked for an attribute, and the tools that ask without the code saying so."""

from __future__ import annotations

from functools import partial

from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.values import MISSING, Module, Value, options
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Class, Descriptor, Instance


def wake_if_lazy(py: Python, holder: Value, name: str) -> None:
    """Looks the attribute up, if a `__getattr__` that may get to a target would answer."""
    if isinstance(holder, Instance):
        hook = holder.cls.own("__getattr__")
    else:
        hook = holder.slots.get("__getattr__", MISSING) if isinstance(holder, Module) else MISSING
    if leads_to(hook, py.it.wanted & py.it.reach.sites):
        py.unless_raised(lambda: py.lookup(holder, name))


def wake_all(py: Python, spec: Value) -> None:
    """As `create_autospec` does with an object's properties, and with the descriptors of an object or a class."""
    for holder in (each for each in options(spec) if isinstance(each, (Instance, Class))):
        classes = holder.cls.mro if isinstance(holder, Instance) else holder.mro
        for name, member in {name: value for cls in reversed(classes) for name, value in dict.items(cls.slots)}.items():
            is_property = isinstance(member, Descriptor) and member.kind == "property" and isinstance(holder, Instance)
            if (is_property or py.caches(member)) and leads_to(member, py.it.wanted & py.it.reach.sites):
                py.unless_raised(partial(py.lookup, holder, str(name)))
