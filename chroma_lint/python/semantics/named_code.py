"""Code that a library is told about by name: `"shop.jobs:reindex"`, or a group of the project's entry points."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Hashable, Iterable, Iterator
from functools import partial

from chroma_lint.engine import ir
from chroma_lint.engine.journal import LACKS, journal
from chroma_lint.engine.libraries import may_call
from chroma_lint.engine.values import Arguments, Cause, Const, Obj, Value, options, string
from chroma_lint.python.index.handed_files import HandedFiles
from chroma_lint.python.semantics.finder import declared_entry_points
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Modelled
from chroma_lint.python.syntax.scan import MAY_LOAD
from chroma_lint.system import machine

RESTORE_OBJECTS = ("__setstate__", "__reduce__", "__reduce_ex__")
"""The methods that say what loading a pickle does."""

_OF_A_PATH = re.compile("dir|folder|path|location|load|discover")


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
        _note_sites_named(py, value)
        _note_files_named(py, value)
        if type(value) is Const and type(text := value.value) is str and value.origin is not None:
            names = [entry.target for entry in declared if entry.group == text]
            names += [text] if "." in text or ":" in text or (may_load and not position) else []
            found += [NamedCode(name, targets) for name in names if (targets := _targets_of(py, name))]
    return found


def _note_sites_named(py: Python, value: Value) -> None:
    text = (string(value) or "").replace(":", ".") if py.sites_by_name else ""
    if named := sum(bit for bit, names in py.sites_by_name if any(name in text for name in names)):
        py.it.note_gap(Cause("a library is handed its name or its file, and may build it", py.it.place()), named)


def _note_files_named(py: Python, value: Value) -> None:
    it, handed = py.it, py.process.codebase.shared(HandedFiles)
    for path in _paths_meant_by(py, value) if it.wanted & it.reach.sites else ():
        if scripts := [each for each in handed.behind(path) if each != it.place().path]:
            cause = Cause(f"a library is handed {path}, and may run {scripts[0]}", it.place())
            it.note_gap(cause, it.reach.within(scripts) & it.reach.sites)


def _paths_meant_by(py: Python, value: Value) -> Iterator[str]:
    """A loader may start from the file that calls it. The text of a file stands for the file."""
    is_path = isinstance(value, Modelled) and "os.PathLike" in value.type_names
    spelt = value.text(py) if isinstance(value, Modelled) and is_path else value
    if not isinstance(spelt, Const) or not isinstance(text := spelt.value, str):
        return
    if "\n" in text:
        yield from [spelt.origin.path] if spelt.origin and spelt.origin.note == f"the file {spelt.origin.path}" else ()
    elif text.strip("./") and (is_path or not text.isidentifier() or _takes_a_path(py)):
        beside = posixpath.join(machine.absolute(posixpath.dirname(py.it.place().path)), text)
        inside = (machine.in_project(string(py.process.resolve(Const(each))) or "") for each in (text, beside))
        yield from dict.fromkeys(filter(None, inside))


def _takes_a_path(py: Python) -> bool:
    """Whether a lone word in this call may be a directory."""
    call = py.it.frame.node
    if not isinstance(call, ir.Call):
        return False
    name = getattr(call.callee, "name", "")
    return name[:1].isupper() or any(
        _OF_A_PATH.search(each or "") for each in (name, *(a.keyword for a in call.arguments))
    )


def _targets_of(py: Python, name: str) -> int:
    """What the module behind a name may get to, if it is the project's and defines the member that is named."""
    steps = name.replace(":", ".").split(".")
    if not all(step.isidentifier() for step in steps):
        return 0
    module, file = _module_in(py, steps)
    if file is None:
        return 0
    journal.asked.update((LACKS, file, name) for name in steps[len(module) :][:1])
    unit = py.process.codebase.unit(file)
    defined = {name for definition in (unit.outline if unit else ()) for name in definition.defines}
    return py.it.reach.at(file, 0) if defined.issuperset(steps[len(module) :][:1]) else 0


def _module_in(py: Python, steps: list[str]) -> tuple[list[str], str | None]:
    """The longest start of a dotted name that is a module of the project, and its file."""
    for length in range(len(steps), 0, -1):
        location = py.imports.locate_runnable(".".join(steps[:length]), as_main=False)
        if location is not None and location.file is not None:
            return steps[:length], location.file
    return [], None
