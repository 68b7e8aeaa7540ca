"""Code that a library is told about by name: `"shop.jobs:reindex"`, or a group of the project's entry points."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import partial

from chroma_lint.engine.journal import LACKS, journal
from chroma_lint.engine.libraries import may_call
from chroma_lint.engine.values import Arguments, Cause, Const, Obj, Value, options
from chroma_lint.python.index.handed_files import HandedFiles
from chroma_lint.python.semantics.finder import declared_entry_points
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Modelled
from chroma_lint.python.syntax.scan import MAY_LOAD

RESTORE_OBJECTS = ("__setstate__", "__reduce__", "__reduce_ex__")
"""The methods that say what loading a pickle does."""


class NamedCode(Modelled):
    """Calling it does what the library may: it loads the thing, and uses it."""

    __slots__ = ("name", "targets")

    def __init__(self, name: str, targets: int) -> None:
        Obj.__init__(self)
        self.name = name
        self.targets = targets

    def identity(self) -> Hashable:
        return (NamedCode, self.name)

    def reach(self) -> int:
        return self.targets

    def call(self, py: Python, arguments: Arguments) -> Value:
        found = resolve(py, self.name)
        may_call(py.it, options(found), Cause(f"a library may load and call {self.name}", py.it.place()))
        return found


def resolve(py: Python, dotted: str) -> Value:
    """The object that a dotted name means, importing as much of it as is a module."""
    name, *steps = dotted.replace(":", ".").split(".")
    module, _ = _module_in(py, [name, *steps])
    with py.imports.looking_for(".".join(module) or name):
        found = py.imports.load(name)
    py.imports.observer.resolved(name)
    for step in steps:
        name = f"{name}.{step}"
        found = py.it.each(found, partial(py.imports.child, name=name, last=step))
        py.imports.observer.resolved(name)
    return found


def named_by(py: Python, values: Iterable[Value]) -> list[Value]:
    """What the literals among the values name. `__name__` is no literal."""
    callee = getattr(py.it.frame.node, "callee", None)
    may_load = MAY_LOAD.search(getattr(callee, "name", "")) is not None
    declared = py.process.codebase.shared(declared_entry_points)
    found: list[Value] = []
    for position, value in enumerate(values):
        if type(value) is Const and type(text := value.value) is str and value.origin is not None:
            names = [entry.target for entry in declared if entry.group == text]
            names += [text] if "." in text or ":" in text or (may_load and not position) else []
            found += [NamedCode(name, targets) for name in names if (targets := _targets_of(py, name))]
    return found


def _targets_of(py: Python, name: str) -> int:
    """What the module behind a name may get to, if it is the project's and defines the member that is named."""
    steps = name.replace(":", ".").split(".")
    if not all(step.isidentifier() for step in steps):
        return 0
    module, file = _module_in(py, steps)
    if file is None:
        return 0
    member = steps[len(module) :][:1]
    journal.asked.update((LACKS, file, name) for name in member)
    is_there = all(py.process.codebase.shared(HandedFiles).may_offer(file, name) for name in member)
    return py.it.reach.at(file, 0) if is_there else 0


def _module_in(py: Python, steps: list[str]) -> tuple[list[str], str | None]:
    """The longest start of a dotted name that is a module of the project, and its file."""
    for length in range(len(steps), 0, -1):
        location = py.imports.locate_runnable(".".join(steps[:length]), as_main=False)
        if location is not None and location.file is not None:
            return steps[:length], location.file
    return [], None
