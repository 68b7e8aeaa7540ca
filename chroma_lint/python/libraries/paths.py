"""`os.path` and `pathlib`. Paths are strings on the imagined machine."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Hashable
from fnmatch import fnmatchcase
from functools import partial
from pathlib import PurePosixPath

from chroma_lint.engine import strings
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.exceptions import LIBRARY_ERROR
from chroma_lint.engine.joins import join
from chroma_lint.engine.libraries import may_call
from chroma_lint.engine.narrowing import either, lift
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    NONE,
    Arguments,
    Bound,
    Cause,
    Const,
    Items,
    Obj,
    Text,
    Value,
    boolean,
    is_none,
    string,
)
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Model, Modelled, unwrap
from chroma_lint.python.semantics.sequences import UNORDERED
from chroma_lint.system import files, links, machine, removals
from chroma_lint.system.home import home

PathFunction = Callable[[Python, Value], Value]
MAX_MATCHES = 200
_MAY_STAT = ("exists", "is_file", "is_dir", "is_symlink", "lstat")
_ONLY_OF_STRINGS = frozenset(dir(str)) - {"replace", "join"}


def fspath(py: Python, value: Value) -> Value:
    def convert(option: Value) -> Value:
        method = py.special(option, "__fspath__")
        if is_none(option) or not getattr(option, "has_special_methods", True):
            py.it.may_raise(LIBRARY_ERROR)
        return py.it.to_text(unwrap(option) if method is None else py.it.apply(method))

    return py.it.each(value, convert)


def _over_text(function: PathFunction) -> Model:
    """A function of one path, for every option of it."""
    return lambda py, arguments: lift(py.it, partial(function, py), fspath(py, arguments.get(0, "path")))


def _join(py: Python, arguments: Arguments) -> Value:
    parts = [fspath(py, value) for value in arguments.positional] or [Const(".")]
    if arguments.more_positional is not None:
        parts.append(py.data(arguments.more_positional))
    return lift(py.it, partial(strings.through, posixpath.join), *parts)


def _tail(path: Value) -> str | None:
    """The end of a path, from a slash or its start, if that much is known."""
    return path.suffix if isinstance(path, Text) and "/" in path.suffix else string(path)


def dirname(py: Python, path: Value) -> Value:
    has_slash = any(isinstance(part, str) and "/" in part for part in strings.parts_of(path))
    return strings.through(posixpath.dirname, path) if has_slash or string(path) is not None else py.data(path)


def _from_tail(compute: Callable[[str], str]) -> PathFunction:
    def function(py: Python, path: Value) -> Value:
        tail = _tail(path)
        return py.data(path) if tail is None else Const(compute(tail), strings.origin_of([path]))

    return function


basename = _from_tail(posixpath.basename)
_suffix = _from_tail(lambda tail: PurePosixPath(tail).suffix)


def _without_suffix(py: Python, path: Value) -> Value:
    return strings.through(lambda text: posixpath.splitext(text)[0], path)


def expanduser(py: Python, path: Value) -> Value:
    start = machine.known_start(path)
    if start != "~" and not start.startswith("~/"):
        return path
    rest = strings.through(lambda text: text[1:], path)
    return strings.concatenate(py.it, [home(py.process), rest])


def _expandvars(py: Python, path: Value) -> Value:
    return py.it.apply(py.library.value("os._expand_variables"), path) if "$" in (string(path) or "") else path


def _is_absolute(py: Python, path: Value) -> Value:
    start = machine.known_start(path)
    return boolean(start.startswith("/")) if start or isinstance(path, Const) else either(path)


def _relative(py: Python, arguments: Arguments) -> Value:
    path, start = (
        py.process.resolve(fspath(py, value)) for value in (arguments.get(0), arguments.get(1, "start", Const(".")))
    )
    both_known = string(path) is not None and string(start) is not None
    return strings.through(posixpath.relpath, path, start) if both_known else py.data(path, start)


def _is_relative_to(py: Python, arguments: Arguments) -> Value:
    path, start = fspath(py, arguments.get(0)), string(fspath(py, arguments.get(1)))
    if start is None or start == ".":
        return either(path)
    inside = strings.concatenate(py.it, [path, Const("/")])
    return lift(py.it, lambda each: strings.starts_with(each, [start.rstrip("/") + "/"]), inside)


def _relative_to(py: Python, arguments: Arguments) -> Value:
    if py.it.catchers and (is_inside := py.it.truth(_is_relative_to(py, arguments))) is not True:
        if is_inside is False and "walk_up" not in arguments.keywords:
            return py.fail("ValueError", "the path isn't relative to that one", certain=True)
        py.may_fail("ValueError")
    return _relative(py, arguments)


def _make_directory(py: Python, path: Value) -> Value:
    files.write(py.process, path, files.DIRECTORY)
    return NONE


def _make_new_directory(py: Python, arguments: Arguments) -> Value:
    path = fspath(py, arguments.get(0, "path", arguments.get(None, "name")))
    if py.it.catchers and not py.it.truth(arguments.get(2, "exist_ok", FALSE)):
        is_there = py.it.each(path, lambda each: files.exists(py.process, each, sees_all_writes=True))
        if py.it.truth(is_there):
            py.it.may_raise(py.error("FileExistsError"))
    return _make_directory(py, path)


def _change_mode(py: Python, path: Value) -> Value:
    py.it.may_raise(LIBRARY_ERROR)
    if py.is_test_code(py.it.place().path):
        files.restrict(py.process)
    return NONE


def _change_directory(py: Python, path: Value) -> Value:
    py.process.change_directory(path)
    return NONE


def _remove(py: Python, path: Value, *, recursive: bool = False) -> Value:
    removals.remove(py.process, path, recursive=recursive)
    return NONE


def _link(py: Python, path: Value, target: Value) -> Value:
    py.it.may_raise(LIBRARY_ERROR)
    links.make(py.process, fspath(py, path), fspath(py, target))
    return NONE


def _move_away(py: Python, path: Value) -> Value:
    removals.remove(py.process, path, recursive=True, is_move=True)
    return NONE


def _size(py: Python, path: Value) -> Value:
    py.it.may_raise(LIBRARY_ERROR)
    return files.size(py.process, path)


def _with_effects(function: PathFunction) -> Model:
    return lambda py, arguments: function(py, fspath(py, arguments.get(0, "path", arguments.get(None, "name"))))


def _exists(directory: bool | None) -> Model:
    return _over_text(lambda py, path: files.exists(py.process, path, directory=directory, sees_all_writes=True))


class Path(Modelled):
    __slots__ = ("components",)
    is_a_path = True
    type_names = ("pathlib.Path", "pathlib.PosixPath", "pathlib.PurePath", "pathlib.PurePosixPath", "os.PathLike")

    def __init__(self, text: Value) -> None:
        Obj.__init__(self)
        self.components = (text,)

    def identity(self) -> Hashable:
        return (Path, self.components[0].identity())

    def text(self, py: Python) -> Value:
        return self.components[0]

    def attribute(self, py: Python, name: str) -> Value:
        # A patch of the class applies to every path.
        if (patched := py.library.external("pathlib.Path").slots.get(name)) is not None:
            return patched if isinstance(patched, Modelled) else Bound(patched, self)
        if name in _MAY_STAT and (stat := py.library.external("pathlib.Path").slots.get("stat")) is not None:
            may_call(py.it, [Bound(stat, self)], Cause(f"{name}() may call stat()", py.it.place()))
        if name in _PROPERTIES:
            return _PROPERTIES[name](py, self.components[0])
        if (name.startswith("__") or name in _ONLY_OF_STRINGS) and name not in _METHODS:
            return MISSING
        return Bound(py.library.value(f"pathlib.Path.{name}"), self)

    def operate(self, py: Python, operator: str, other: Value, *, reflected: bool) -> Value:
        if operator == "/":
            return new_path(py, Arguments([other, self] if reflected else [self, other]))
        if operator == "==" and isinstance(other, Path):
            return py.operate("==", [self.components[0], other.components[0]])
        return FALSE if operator == "==" and strings.is_text(other) else MISSING


def as_path(py: Python, text: Value) -> Value:
    return lift(py.it, lambda option: Path(strings.through(lambda each: str(PurePosixPath(each)), option)), text)


def new_path(py: Python, arguments: Arguments) -> Value:
    return as_path(py, _join(py, arguments))


def _giving_path(model: Model) -> Model:
    return lambda py, arguments: as_path(py, model(py, arguments))


def _parents(py: Python, path: Value) -> Value:
    found: list[Value] = []
    while strings.is_text(parent := dirname(py, path)) and parent.identity() != path.identity():
        found.append(as_path(py, path := parent))
    return Seq("tuple", Items(tuple(found), None if strings.is_text(parent) else Path(parent)))


def _parts(py: Python, path: Value) -> Value:
    known = string(path)
    return py.data(path) if known is None else py.tuple(*map(Const, PurePosixPath(known).parts))


def _with_name(py: Python, arguments: Arguments) -> Value:
    return new_path(py, Arguments([py.it.get_attribute(arguments.get(0), "parent"), arguments.get(1, "name")]))


def _with_stem(py: Python, arguments: Arguments) -> Value:
    name = [py.it.to_text(arguments.get(1, "stem")), py.it.get_attribute(arguments.get(0), "suffix")]
    return _with_name(py, Arguments([arguments.get(0), strings.concatenate(py.it, name)]))


def _with_suffix(py: Python, arguments: Arguments) -> Value:
    stem = _over_text(_without_suffix)(py, arguments)
    return as_path(py, strings.concatenate(py.it, [stem, py.it.to_text(arguments.get(1, "suffix"))]))


def _matches(py: Python, directory: Value, pattern: str | None) -> Items:
    """The paths below a directory that fit a glob pattern, relative to it."""
    found, is_open = [""], pattern is None or ".." in pattern
    for step in [] if is_open or pattern is None else pattern.split("/"):
        pending, found = found, list(found) if step == "**" else []
        for parent in pending:
            path = _join(py, Arguments([directory, Const(parent)]))
            if parent and files.exists(py.process, path, directory=True) is FALSE:
                continue
            names = files.listing(py.process, path, sees_all_writes=True)
            listed = (name for name in map(string, names.known) if name and fnmatchcase(name, step))
            children = [posixpath.join(parent, name) for name in listed]
            found += children
            pending += children if step == "**" else []
            is_open = is_open or names.rest is not None
            if len(found) > MAX_MATCHES:
                return Items((), _listed_name(py, pattern))
    known = tuple(Const(path) for path in found if path)
    return Items(known, _listed_name(py, pattern) if is_open else None)


def _listed(names: Items) -> Seq:
    listing = Seq("list", names)
    listing.slots[UNORDERED] = NONE
    return listing


def _listed_name(py: Python, pattern: str | None) -> Value:
    """Any name that fits: `*.log` gives one that ends so."""
    pieces = re.split(r"(\*\*/|[*?]|\[[^]]*\])+", pattern or "*")
    reason = files.LISTED_PATH if "**" in (pattern or "") else files.LISTED_NAME
    return strings.from_parts(py.it.unknown(reason) if odd % 2 else each for odd, each in enumerate(pieces))


def _matching(prefix: str) -> Model:
    def match(py: Python, arguments: Arguments) -> Value:
        directory, pattern = fspath(py, arguments.get(0)), string(arguments.get(1, "pattern", Const("*")))
        names = _matches(py, directory, pattern and prefix + pattern)
        found = [new_path(py, Arguments([directory, name])) for name in names.all()]
        return _listed(Items(tuple(found[: len(names.known)]), names.rest and found[-1]))

    return match


def _glob(py: Python, arguments: Arguments) -> Value:
    spelt = fspath(py, arguments.get(0, "pathname"))
    pattern = string(spelt)
    if pattern is None or "root_dir" in arguments.keywords:
        return Seq("list", Items((), py.data(spelt)))
    directory = posixpath.dirname(re.split(r"[*?[]", pattern)[0])
    names = _matches(py, Const(directory or "."), pattern[len(directory) :].lstrip("/"))
    found = [_join(py, Arguments([Const(directory), name])) for name in names.all()]
    return _listed(Items(tuple(found[: len(names.known)]), names.rest and found[-1]))


def _through_open(name: str) -> Model:
    return lambda py, arguments: py.it.call(py.library.value(f"io.{name}"), arguments)


_resolve = _over_text(lambda py, path: py.process.resolve(path))
_follow_links = _over_text(lambda py, path: join(links.ends_of(py.process, py.process.resolve(path))))
_PROPERTIES: dict[str, PathFunction] = {
    "parent": lambda py, path: as_path(py, dirname(py, path)),
    "parents": _parents,
    "parts": _parts,
    "name": lambda py, path: Const("") if string(path) == "." else basename(py, path),
    "suffix": _suffix,
    "stem": _from_tail(lambda tail: PurePosixPath(tail).stem),
    "strpath": lambda py, path: path,
    **dict.fromkeys(("anchor", "drive", "root", "suffixes"), lambda py, path: py.data(path)),
}
_METHODS: dict[str, Model] = {
    **dict.fromkeys(("resolve", "realpath"), _giving_path(_follow_links)),
    "absolute": _giving_path(_resolve),
    **dict.fromkeys(("joinpath", "join", "__truediv__"), new_path),
    **dict.fromkeys(("as_posix", "__fspath__", "__str__"), lambda py, arguments: fspath(py, arguments.get(0))),
    "expanduser": _giving_path(_over_text(expanduser)),
    "home": lambda py, arguments: as_path(py, expanduser(py, Const("~"))),
    "cwd": lambda py, arguments: as_path(py, py.process.directory),
    "as_cwd": lambda py, arguments: py.it.apply(py.library.value("contextlib.chdir"), arguments.get(0)),
    "chdir": _with_effects(_change_directory),
    "with_name": _with_name,
    "with_stem": _with_stem,
    "with_suffix": _with_suffix,
    "relative_to": _giving_path(_relative_to),
    "is_relative_to": _is_relative_to,
    "is_absolute": _over_text(_is_absolute),
    "exists": _exists(None),
    "is_dir": _exists(True),
    "is_file": _exists(False),
    "mkdir": _through_open("_make_directory"),
    **dict.fromkeys(("unlink", "rmdir"), _with_effects(_remove)),
    "remove": _with_effects(partial(_remove, recursive=True)),
    **dict.fromkeys(("iterdir", "glob"), _matching("")),
    "rglob": _matching("**/"),
    "open": _through_open("open"),
    **dict.fromkeys(("rename", "replace", "move"), _through_open("_rename")),
    "move_into": _through_open("_move_into"),
    **dict.fromkeys(("stat", "lstat"), _through_open("_Status")),
    "symlink_to": lambda py, arguments: _link(py, arguments.get(0), arguments.get(1, "target")),
    "chmod": _with_effects(_change_mode),
    "walk": _through_open("_walk"),
    "touch": _through_open("_touch"),
    **dict.fromkeys(("read_text", "read_bytes", "read"), _through_open("_read")),
    **dict.fromkeys(("write_text", "write_bytes", "write"), _through_open("_write")),
}
FUNCTIONS: dict[str, Model] = {
    **{f"pathlib.Path.{name}": model for name, model in _METHODS.items()},
    **dict.fromkeys(Path.type_names[:4], new_path),
    "os.fspath": lambda py, arguments: fspath(py, arguments.get(0)),
    "os.fsdecode": lambda py, arguments: fspath(py, arguments.get(0)),
    "os.getcwd": lambda py, arguments: py.process.directory,
    "os.chdir": _with_effects(_change_directory),
    "os.listdir": _with_effects(lambda py, path: _listed(files.listing(py.process, path, sees_all_writes=True))),
    **dict.fromkeys(("os.mkdir", "os.makedirs"), _make_new_directory),
    "os.chmod": _with_effects(_change_mode),
    **dict.fromkeys(("os.remove", "os.unlink", "os.rmdir"), _with_effects(_remove)),
    "shutil.rmtree": _with_effects(partial(_remove, recursive=True)),
    "os.symlink": lambda py, arguments: _link(py, arguments.get(1, "dst"), arguments.get(0, "src")),
    "os.link": lambda py, arguments: _link(
        py, arguments.get(1, "dst"), py.process.resolve(fspath(py, arguments.get(0, "src")))
    ),
    "_model.move_away": _with_effects(_move_away),
    "_model.any_path": lambda py, arguments: py.it.unknown(files.LISTED_PATH),
    "os.path.getsize": _with_effects(_size),
    **dict.fromkeys(("glob.glob", "glob.iglob"), _glob),
    "os.path.join": _join,
    "os.path.dirname": _over_text(dirname),
    "os.path.basename": _over_text(basename),
    "os.path.split": _over_text(lambda py, path: py.tuple(dirname(py, path), basename(py, path))),
    "os.path.splitext": _over_text(lambda py, path: py.tuple(_without_suffix(py, path), _suffix(py, path))),
    "os.path.splitdrive": _over_text(lambda py, path: py.tuple(Const(""), path)),
    "os.path.normpath": _over_text(lambda py, path: strings.through(posixpath.normpath, path)),
    "os.path.normcase": _over_text(lambda py, path: path),
    "os.path.abspath": _resolve,
    "os.path.realpath": _follow_links,
    "os.path.relpath": _relative,
    "os.path.expanduser": _over_text(expanduser),
    "os.path.expandvars": _with_effects(lambda py, path: py.it.each(path, partial(_expandvars, py))),
    "os.path.isabs": _over_text(_is_absolute),
    "os.path.exists": _exists(None),
    "os.path.lexists": _exists(None),
    "os.path.isdir": _exists(True),
    "os.path.isfile": _exists(False),
}
