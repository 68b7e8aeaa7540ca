"""What a library without a model may get to through the strings and paths that it is handed."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from chroma_lint.engine import ir
from chroma_lint.engine.values import NONE, Cause, Const, Value, string
from chroma_lint.python.index.handed_files import READ_UNASKED, HandedFiles
from chroma_lint.python.index.naming_places import NamingPlaces
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Modelled
from chroma_lint.system import machine

BUILD_COMMANDS = ("plumbum", "xprocess")
"""These get a command's words in other ways than as arguments."""
_OF_A_PATH = re.compile("dir|folder|path|location|load|discover")


def note_handed(py: Python, values: Sequence[Value]) -> None:
    it, handed = py.it, py.process.codebase.shared(HandedFiles)
    if not it.wanted & it.reach.sites:
        return
    note_read_unasked(py, getattr(getattr(it.frame.node, "callee", None), "name", ""))
    for before, value in zip([None, *values], values, strict=False):
        text = string(value) or ""
        _note_sites_named(py, text)
        is_module = before is not None and string(before) == "-m"
        _leave_open(py, text, handed.behind_module(text) if is_module else handed.behind_command(text))
        for path in _paths_meant_by(py, value):
            own = sum(bit for bit, site in py.sites_in_text if site.file == path and path.endswith((".ipynb", ".sh")))
            _leave_open(py, path, handed.behind(path), own)


def note_read_unasked(py: Python, function: str) -> Value:
    for name in READ_UNASKED.get(function, ()):
        _leave_open(py, name, py.process.codebase.shared(HandedFiles).behind_end(name))
    return NONE


def note_commands_in_file(py: Python, package: str) -> None:
    """The running file imports one of `BUILD_COMMANDS`."""
    named = py.process.codebase.shared(NamingPlaces).named_in(py.it.place().path)
    _leave_open(py, f"the commands for {package}", [file for _, files in named for file in files])


def _leave_open(py: Python, handed: str, files: Iterable[str], more: int = 0) -> None:
    it = py.it
    if targets := it.reach.within(each for each in files if each != it.place().path) & it.reach.sites | more:
        it.note_gap(Cause(f"a library gets {handed}, and may run the code behind it", it.place()), targets)


def _note_sites_named(py: Python, text: str) -> None:
    dotted = text.replace(":", ".")
    if named := sum(bit for bit, names in py.sites_by_name if any(name in dotted for name in names)):
        py.it.note_gap(Cause("a library gets its name or its file, and may build it", py.it.place()), named)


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
    name, keywords = getattr(call.callee, "name", ""), (each.keyword or "" for each in call.arguments)
    return name[:1].isupper() or any(map(_OF_A_PATH.search, (name, *keywords)))
