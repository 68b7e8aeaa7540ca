"""`fs`, in its three styles, and the parts of fs-extra that configurations use."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from chroma_lint.engine import strings
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.exceptions import LIBRARY_ERROR
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.joins import present
from chroma_lint.engine.values import MISSING, Arguments, Const, Items, Native, Value, string
from chroma_lint.javascript.libraries.paths import path_in
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.semantics import implicit
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import NULL, UNDEFINED, BoundFunction, Model, argument, is_function
from chroma_lint.system import files, machine, removals

_MAX_COPIED = 200
"""In the copy of a larger tree, any other file may exist and hold anything."""


def _no_such_file(js: JavaScript) -> Raised:
    error = js.error("Error", "a file doesn't exist")
    error.slots["code"] = Const("ENOENT")
    return Raised(error)


def _read(js: JavaScript, arguments: Arguments) -> Value:
    """A buffer is taken for its text."""

    def found(content: Value) -> Value:
        if content is MISSING or content is files.DIRECTORY:
            raise _no_such_file(js)
        return content

    return js.it.each(files.read(js.process, path_in(js, arguments)), found)


def _read_json(js: JavaScript, arguments: Arguments) -> Value:
    return js.apply(js.get(js.realm.find("JSON"), "parse"), _read(js, arguments))


def _exists(js: JavaScript, arguments: Arguments) -> Value:
    return files.exists(js.process, path_in(js, arguments))


def _access(js: JavaScript, arguments: Arguments, *, is_sure: bool = True) -> Value:
    exists = js.it.truth(_exists(js, arguments))
    if exists is False and is_sure:
        raise _no_such_file(js)
    if not exists:
        js.it.may_raise(_no_such_file(js).value)
    return UNDEFINED


def _status(js: JavaScript, path: Value) -> Value:
    status = js.it.unknown("it describes a file on disk", truth=True)
    for name, directory in (("isDirectory", True), ("isFile", False)):
        answer = files.exists(js.process, path, directory=directory)
        status.attributes().slots[name] = Native(name, partial(lambda answer, _: answer, answer))
    return status


def _stat(js: JavaScript, arguments: Arguments) -> Value:
    js.it.may_raise(LIBRARY_ERROR)
    return _status(js, path_in(js, arguments))


def _list(js: JavaScript, arguments: Arguments) -> Value:
    directory, given = path_in(js, arguments), Setting.given(js, arguments, 1)
    names = files.listing(js.process, directory)
    if not given["recursive"].is_absent:
        names = Items((), js.it.unknown(files.LISTED_PATH))

    def entry(name: Value) -> Value:
        status = _status(js, js.apply(js.library.value("path.join"), directory, name))
        js.put(status, "name", name)
        return status

    if given["withFileTypes"].is_on:
        names = Items(tuple(map(entry, names.known)), names.rest)
    return Seq("array", names)


def _store(content: Callable[[JavaScript, Arguments], Value], index: int = 0) -> Model:
    def model(js: JavaScript, arguments: Arguments) -> Value:
        implicit.may_use(js, arguments.positional[1:2], implicit.CONSUMED)
        files.write(js.process, path_in(js, arguments, index), content(js, arguments))
        return UNDEFINED

    return model


def _remove(js: JavaScript, arguments: Arguments) -> Value:
    recursive = Setting.given(js, arguments, 1)["recursive"].is_on
    if not Setting.given(js, arguments, 1)["force"].is_on:
        _access(js, arguments, is_sure=False)
    removals.remove(js.process, path_in(js, arguments), recursive=recursive)
    return UNDEFINED


def _remove_tree(js: JavaScript, arguments: Arguments) -> Value:
    removals.remove(js.process, path_in(js, arguments), recursive=True)
    return UNDEFINED


def _remove_matches(js: JavaScript, arguments: Arguments) -> Value:
    """Each argument is a switch, a pattern, or a list of patterns."""
    for value in arguments.positional:
        for each in value.items.all() if isinstance(value, Seq) else [value]:
            if strings.is_text(each) and not (string(each) or "").startswith(("-", "!")):
                removals.remove(js.process, each, recursive=True, is_pattern=True)
    return UNDEFINED


def _move(js: JavaScript, arguments: Arguments) -> Value:
    source = path_in(js, arguments)
    _access(js, arguments, is_sure=False)
    content = present(files.read(js.process, source))
    removals.remove(js.process, source, recursive=True, is_move=True)
    moved = js.it.unknown("it is read from a file that was moved", doubtful=True) if content is MISSING else content
    files.write(js.process, path_in(js, arguments, 1), moved)
    return UNDEFINED


def _copy_tree(js: JavaScript, arguments: Arguments) -> Value:
    process, source, target = js.process, path_in(js, arguments), path_in(js, arguments, 1)
    inside = machine.in_project(string(process.resolve(source)) or "")
    if inside is None or not process.codebase.is_directory(inside):
        content = present(files.read(process, source))
        files.write(process, target, js.data(source) if content is MISSING else content)
        return UNDEFINED
    files.write(process, target, files.DIRECTORY)
    start = f"{inside}/" if inside else ""
    paths = process.codebase.project.files_from(start)
    if len(paths) > _MAX_COPIED:
        reason = f"it is in a copy of {inside or 'the project'}, which has over {_MAX_COPIED} files"
        files.fill_unseen(process, target, js.it.unknown(reason, doubtful=True))
    for path in paths[:_MAX_COPIED]:
        copy = strings.concatenate(js.it, [target, Const(f"/{path.removeprefix(start)}")])
        files.write(process, copy, files.read(process, Const(machine.absolute(path))))
    return UNDEFINED


def _make_directory(js: JavaScript, arguments: Arguments) -> Value:
    if not Setting.given(js, arguments, 1)["recursive"].is_on and js.it.truth(_exists(js, arguments)) is not False:
        js.it.may_raise(LIBRARY_ERROR)
    files.write(js.process, path_in(js, arguments), files.DIRECTORY)
    return UNDEFINED


def _open(js: JavaScript, arguments: Arguments, *, writes: bool = False) -> Value:
    """Apart from what becomes of the file, it is a call of the platform like any other."""
    if writes or (
        len(arguments.positional) > 1
        and string(argument(arguments, 1)) not in ("r", "rs")
        and not is_function(argument(arguments, 1))
    ):
        files.write(js.process, path_in(js, arguments), js.it.unknown("it is written through a handle", doubtful=True))
    return MISSING


def _temporary(js: JavaScript, arguments: Arguments) -> Value:
    path = js.process.fresh_directory(path_in(js, arguments))
    files.write(js.process, path, files.DIRECTORY)
    return path


def _as_json(js: JavaScript, arguments: Arguments) -> Value:
    return js.apply(js.get(js.realm.find("JSON"), "stringify"), argument(arguments, 1))


def _promised(model: Model, js: JavaScript, arguments: Arguments) -> Value:
    def run() -> Value:
        js.jobs.note_library_wait()
        return model(js, arguments)

    return js.jobs.capture(run)


def _with_callback(model: Model, js: JavaScript, arguments: Arguments, first: tuple[Value, ...] = (NULL,)) -> Value:
    """Without a callback it gives a promise, as fs-extra does. `first` comes before the result."""
    callback = argument(arguments, max(len(arguments.positional) - 1, 0))
    promise = _promised(model, js, arguments)
    if not is_function(callback):
        return promise
    js.apply(js.get(promise, "then"), BoundFunction(callback, UNDEFINED, first), callback, this=promise)
    return UNDEFINED


_OPERATIONS: dict[str, Model] = {
    "readFile": _read,
    **dict.fromkeys(("readJson", "readJSON"), _read_json),
    **dict.fromkeys(("exists", "pathExists"), _exists),
    "access": _access,
    **dict.fromkeys(("stat", "lstat"), _stat),
    "readdir": _list,
    "realpath": lambda js, given: js.process.resolve(path_in(js, given)),
    "mkdtemp": _temporary,
    **dict.fromkeys(("writeFile", "outputFile"), _store(lambda js, given: js.it.to_text(argument(given, 1)))),
    **dict.fromkeys(("writeJson", "writeJSON", "outputJson", "outputJSON"), _store(_as_json)),
    "appendFile": _store(lambda js, _: js.it.unknown("it is read from a file that was appended to", doubtful=True)),
    **dict.fromkeys(("cp", "copy", "symlink", "link"), _copy_tree),
    "copyFile": _store(lambda js, given: files.read(js.process, path_in(js, given)), 1),
    "truncate": _store(lambda js, _: js.it.unknown("it is read from a file that was cut short", doubtful=True)),
    "mkdir": _make_directory,
    **dict.fromkeys(("ensureDir", "mkdirp"), _store(lambda js, _: files.DIRECTORY)),
    **dict.fromkeys(("rm", "unlink", "rmdir"), _remove),
    **dict.fromkeys(("remove", "emptyDir"), _remove_tree),
    **dict.fromkeys(("rename", "move"), _move),
}
FUNCTIONS: dict[str, Model] = {
    **{f"fs.{name}Sync": model for name, model in _OPERATIONS.items()},
    **{f"fs.promises.{name}": partial(_promised, model) for name, model in _OPERATIONS.items()},
    **{f"fs.{name}": partial(_with_callback, model) for name, model in _OPERATIONS.items()},
    "fs.exists": partial(_with_callback, _exists, first=()),
    **dict.fromkeys(("fs.open", "fs.openSync", "fs.promises.open"), _open),
    "fs.createWriteStream": partial(_open, writes=True),
    **dict.fromkeys(("rimraf", "rimraf.rimraf"), partial(_with_callback, _remove_tree)),
    **dict.fromkeys(("rimraf.sync", "rimraf.rimrafSync", "rimraf.rimraf.sync"), _remove_tree),
    **dict.fromkeys(("del", "del.deleteAsync", "trash"), partial(_promised, _remove_matches)),
    **dict.fromkeys(("del.sync", "del.deleteSync", "shelljs.rm"), _remove_matches),
}
ALIASES = {"fs/promises": "fs.promises", "fs-extra": "fs", "fs-extra/esm": "fs", "graceful-fs": "fs"}
