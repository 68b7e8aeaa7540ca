"""What a library without a model may get to through the strings and paths that it is handed."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import or_

from chroma_lint.engine.journal import FILE, journal
from chroma_lint.engine.libraries import READ_A_MAPPING, is_test_data
from chroma_lint.engine.values import NONE, Cause, Const, Value, string
from chroma_lint.python.index import pickles
from chroma_lint.python.index.handed_files import READ_UNASKED, HandedFiles
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.index.naming_places import NamingPlaces
from chroma_lint.python.index.starters import BUILD_COMMANDS
from chroma_lint.python.semantics import written_code
from chroma_lint.python.semantics.finder import files_by_dotted_name
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Modelled, unwrap
from chroma_lint.python.syntax.loose_code import imports_in
from chroma_lint.system import machine

_BEFORE_CODE = re.compile(r""" -c +["']?""")
_DOTTED = re.compile(r"(\w+)[.:][\w.:]+")
_DOTTED_IN_DATA = re.compile(r"""(?<=["':])[A-Za-z_]\w*(?:\.\w+)+""")
_NAMES_CODE = re.compile(r"[\w./-]+[.:]\w+")
_MODELLED_VARIABLES = ("DJANGO_SETTINGS_MODULE",)


def note_handed(py: Python, values: Sequence[Value]) -> None:
    it, handed = py.it, py.process.codebase.shared(HandedFiles)
    if not it.wanted & it.reach.sites:
        return
    callee = getattr(getattr(it.frame.node, "callee", None), "name", "")
    note_read_unasked(py, callee)
    builds_commands = _imports_a_builder(py)
    for before, value in zip([None, *values], values, strict=False):
        text = string(value) or ""
        if callee in READ_A_MAPPING and text.isidentifier():
            continue
        it.note_gap(Cause("a library gets its name or its file, and may build it", it.place()), _sites_named(py, text))
        is_module = before is not None and string(before) == "-m"
        _leave_open(py, text, handed.behind_module(text) if is_module else handed.behind_command(text))
        _leave_open(py, text, handed.behind_word(text, it.place().path))
        _leave_open(py, text, handed.behind_program(text.partition(" ")[0]) if builds_commands else ())
        for name in _DOTTED_IN_DATA.findall(text) if text.startswith(("{", "[")) or "::" in text else ():
            _leave_open(py, name, handed.behind_name(name, it.place().path))
        if any(imports_in(code := _BEFORE_CODE.sub("\n", text))):
            _leave_open(py, "a text", (), written_code.targets_of(py, Const(code)))
        for path in _paths_meant_by(py, value):
            own = sum(bit for bit, site in py.sites_in_text if site.file == path and path.endswith((".ipynb", ".sh")))
            _leave_open(py, path, handed.behind(path), own)


def _imports_a_builder(py: Python) -> bool:
    codebase, path = py.process.codebase, py.it.place().path
    imports = codebase.scan(path).imports if path in codebase.files else ()
    return any(name.partition(".")[0] in BUILD_COMMANDS for name in imports)


def behind(py: Python, values: Iterable[Value]) -> int:
    """For a call that may be skipped, and may hand these on to a library. No code runs for the answer."""
    codebase, targets = py.process.codebase, 0
    handed, modules = codebase.shared(HandedFiles), codebase.shared(files_by_dotted_name)
    literals = (each if type(each) is Const else _text_of_path(py, each) for each in values)
    texts = {each.value: each.origin for each in literals if type(each) is Const and type(each.value) is str}
    for text, origin in texts.items():
        word = text.rstrip("/").rpartition("/")[2]
        files = (
            (*handed.behind_end(word), *handed.behind_word(text, py.it.place().path)) if py.sites_behind_paths else ()
        )
        behind_path = py.it.reach.within(files) & py.sites_behind_paths if files else 0
        # Most lone words are no directories, unless the running code was seen to spell one.
        targets |= behind_path & py.it.entry.targets if text.isidentifier() else behind_path
        targets |= py.it.reach.within(handed.behind_command(text)) | _sites_named(py, text)
        if "import " in text:
            targets |= sum(bit for bit, site in py.sites_in_text if site.word in text)
        named = tuple(imports_in(text))
        if origin is not None and (first := _DOTTED.fullmatch(text)) and first[1] in modules:
            named = (text.replace(":", "."),)
        targets |= py.it.reach.within(file for name in named for file in handed.behind_module(name))
    return targets & py.it.reach.sites


def note_read_unasked(py: Python, function: str) -> Value:
    for name in READ_UNASKED.get(function, ()):
        _leave_open(py, name, py.process.codebase.shared(HandedFiles).behind_end(name))
    return NONE


def note_call_into(py: Python, package: str) -> None:
    if py.it.wanted & py.it.reach.sites:
        _leave_open(py, f"{package}'s settings", py.process.codebase.shared(HandedFiles).behind_settings_of(package))


def note_unpickled(py: Python, pickle: Value) -> None:
    """One that isn't known may be any of the project's that the running code names."""
    it, codebase, targets = py.it, py.process.codebase, 0
    files = (path for path in codebase.project.files if path.endswith(pickles.SUFFIXES))
    is_spelt = (known := string(unwrap(pickle))) is not None and pickles.modules_in(known)
    for text in [known or ""] if is_spelt else (codebase.content(path).decode("latin-1") for path in files):
        for path in codebase.shared(HandedFiles).behind_pickle(text):
            outline = unit.outline if (unit := codebase.unit(path)) else ()
            called = (each for each in outline if each.kind == "function" and each.defines[0] in text)
            targets |= reduce(
                or_,
                (it.reach.at(path, each.first_line) for each in called),
                it.reach.with_loads(it.reach.on_load(path)).targets,
            )
    it.note_gap(Cause("a pickle names it, or its module", it.place()), targets & it.entry.targets)


def note_variable(py: Python, name: str, value: Value) -> None:
    """One that the tests set and the application never names is meant for a library, or for a child."""
    codebase, text = py.process.codebase, string(value) or ""
    if name in _MODELLED_VARIABLES or not is_test_data(py.it, value) or not _NAMES_CODE.fullmatch(text):
        return
    handed = codebase.shared(HandedFiles)
    files = [*handed.behind_name(text, py.it.place().path), *(handed.behind_end(text) if text[-3:] == ".py" else ())]
    application = (path for path in codebase.sources("python") if not py.process.is_test_code(path))
    naming = (path for path in application if files and codebase.spells(path, name))
    if (reader := next(naming, None)) is None:
        _leave_open(py, f"{text} in the variable {name}", files)
    else:
        journal.asked.add((FILE, reader, 0))


def note_commands_in_file(py: Python, package: str) -> None:
    """The running file imports one of `BUILD_COMMANDS`."""
    codebase, path = py.process.codebase, py.it.place().path
    named = (file for _, files in codebase.shared(NamingPlaces).named_in(path) for file in files)
    _leave_open(py, f"the commands for {package}", [*named, *codebase.shared(PythonLoads).started_by(path)])


def _leave_open(py: Python, handed: str, files: Iterable[str], more: int = 0) -> None:
    it = py.it
    if targets := it.reach.within(each for each in files if each != it.place().path) & it.reach.sites | more:
        it.note_gap(Cause(f"a library gets {handed}, and may run the code behind it", it.place()), targets)


def _sites_named(py: Python, text: str) -> int:
    return sum(bit for bit, names in py.sites_by_name if any(name in text.replace(":", ".") for name in names))


def _text_of_path(py: Python, value: Value) -> Value | None:
    return value.text(py) if isinstance(value, Modelled) and "os.PathLike" in value.type_names else None


def _paths_meant_by(py: Python, value: Value) -> Iterator[str]:
    """A loader may start from the file that calls it. The text of a file stands for the file."""
    spelt = _text_of_path(py, value) or value
    if not isinstance(spelt, Const) or not isinstance(text := spelt.value, str):
        return
    if "\n" in text:
        yield from [spelt.origin.path] if spelt.origin and spelt.origin.note == f"the file {spelt.origin.path}" else ()
    elif text.strip("./"):
        beside = posixpath.join(machine.absolute(posixpath.dirname(py.it.place().path)), text)
        inside = (machine.in_project(string(py.process.resolve(Const(each))) or "") for each in (text, beside))
        yield from dict.fromkeys(filter(None, inside))
