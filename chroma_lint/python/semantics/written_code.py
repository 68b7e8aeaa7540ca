"""Code that a run writes itself, to a temporary file or into a string. What it imports is left open."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from chroma_lint.engine.spelling import spell
from chroma_lint.engine.strings import is_text
from chroma_lint.engine.values import MISSING, NONE, Cause, Const, Text, Value, options, string
from chroma_lint.python.index.texts import SiteInText, Texts
from chroma_lint.python.semantics.library import is_standard
from chroma_lint.python.syntax.scan import scan
from chroma_lint.system import machine, temporary

if TYPE_CHECKING:
    from chroma_lint.python.semantics.language import Python

_REASON, _REMEDY = "a module is loaded that the run wrote itself", "Commit it as a file of the tests."


def targets_of(py: Python, text: Value) -> int:
    """What a text's own calls and the project's modules that it imports may get to. Anything, if it isn't known."""
    texts = [option for option in options(text) if option is not MISSING]
    if not all(map(is_text, texts)):
        return py.it.reach.within(py.process.codebase.sources("python"))
    spelt = "\n".join(map(spell, texts))
    own = sum(bit for bit, site in _sites_in_view(py) if site.word in spelt)
    return own | _imported_by(py, spelt) | (0 if all(map(string, texts)) else behind_files(py))


def behind_any_text(py: Python) -> int:
    """For code that isn't known, and may be any text that the running code holds or names."""
    texts = py.process.codebase.shared(Texts)
    in_strings = (_imported_by(py, texts.code_in_strings_of(path)) for path in _holders(py))
    return reduce(or_, in_strings, in_any_text(py) | behind_files(py))


def in_any_text(py: Python) -> int:
    return sum(bit for bit, _ in _sites_in_view(py))


def behind_files(py: Python, patterns: Collection[str] = ("*",)) -> int:
    """For the code in those of the files that the running code names which fit a pattern, or lie below one."""

    def fits(file: str) -> bool:
        return any(fnmatchcase(step, pattern) for pattern in patterns for step in file.split("/"))

    texts = py.process.codebase.shared(Texts)
    files = {file for path in _holders(py) for _, file in texts.files_named_in(path) if fits(file)}
    own = sum(bit for bit, site in py.sites_in_text if site.file in files)
    return reduce(or_, (_imported_by(py, texts.code_in(file)) for file in sorted(files)), own)


def written_text(py: Python, path: Value) -> Value:
    """What the run has written to a file, if anything."""
    return py.process.files.slots.get(string(py.process.resolve(path)), MISSING) if string(path) else MISSING


def _imported_by(py: Python, code: str) -> int:
    found = scan(code.encode(errors="replace"))
    names = sorted(name for name in (*found.imports, *found.imports_in_texts, *found.strings) if name[0] != ".")
    locations = (py.imports.locate_runnable(name, as_main=False) for name in names)
    return py.it.reach.within(location.file for location in locations if location and location.file)


def _holders(py: Python) -> list[str]:
    """The files whose strings a text may come from."""
    loaded = filter(py.process.is_test_code, map(str, dict.keys(py.it.modules.slots)))
    paths = {*loaded, *(frame.module.path for frame in py.it.frames())} & py.process.codebase.files
    return sorted(paths.union(_holders(py.started_by) if py.started_by else ()))


def _sites_in_view(py: Python) -> list[tuple[int, SiteInText]]:
    if py.started_by is not None:
        return _sites_in_view(py.started_by)
    in_view = py.it.entry.targets | py.it.reach.at(py.it.place().path, 0) if py.sites_in_text else 0
    return [(bit, site) for bit, site in py.sites_in_text if bit & in_view]


def may_run(py: Python, text: Value) -> Value:
    """For an expression in a string, which a library evaluates. What it calls is left open."""
    for name in re.findall(r"(\w+)\s*\(", string(text) or ""):
        cause = Cause("code is run from a string", py.it.place(), "Write it as code.")
        py.it.note_gap(cause, py.it.reach.named(name) | py.it.reach.behind(cause.place.path, name).targets)
    return NONE


def rewritten(py: Python, path: str) -> Value | None:
    """What a file of the project's defines, if the run may have changed it."""
    text = py.process.files.slots.get(machine.absolute(path))
    return None if text is None else py.it.give_up(_REASON, targets_of(py, text) | py.it.reach.at(path, 0), _REMEDY)


def load_file(py: Python, path: str) -> Value | None:
    """The module in a file that isn't committed, or None if the run can't have written one there."""
    text = py.process.files.slots.get(path) or temporary.written_unseen(py.process, path)
    if text is None:
        return None
    module = py.it.give_up(_REASON, targets_of(py, text), _REMEDY)
    return module.derived(truth=True)


def load_named(py: Python, name: str, search_path: Iterable[Value]) -> Value | None:
    """The top-level module of that name that the run may have written on the search path."""
    if is_standard(name) or name in py.library.packages or name.lower() in py.imports.finder.dependencies:
        return None
    entries = (
        option.prefix if isinstance(option, Text) else string(option) or ""
        for entry in search_path
        for option in options(entry if type(entry) is Const else py.it.to_text(entry))
    )
    for entry in filter(temporary.root_of, entries):
        inside = [path for path in map(str, py.process.files.slots) if path.startswith(f"{entry}/{name}/")]
        files = [posixpath.join(entry, f"{name}.py"), *(path for path in inside if path.endswith(".py"))]
        if modules := [module for path in files if (module := load_file(py, path)) is not None]:
            return modules[0]
    return None


def load_generated(py: Python, candidates: Iterable[str]) -> Value | None:
    """The same for a module that would lie among the project's, in one of these files."""
    written = (path for path in map(machine.absolute, candidates) if path in py.process.files.slots)
    return next((load_file(py, path) for path in written), None)
