"""Calls that start another Node process or thread. What it then runs is up to the caller."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.exceptions import LIBRARY_ERROR
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import Arguments, Const, Unknown, Value, options, string
from chroma_lint.javascript.index.starters import SPAWNERS
from chroma_lint.javascript.libraries.commands import simple_commands
from chroma_lint.javascript.libraries.paths import path_in
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import UNDEFINED, Model, Object, argument, is_function
from chroma_lint.system.file_commands import FileCommands

_LEAVE_THE_ENVIRONMENT_TO_NODE = ("child_process", "worker_threads", "cross-spawn", "@expo/")


@dataclass(frozen=True)
class Child:
    line: str
    """A shell line, with `*` for what isn't known."""
    directory: Setting
    environment: Setting
    extends_environment: bool = False
    """The environment adds to the parent's, rather than replacing it."""
    code: Value = UNDEFINED
    """What Node runs if it is given no script."""
    reads_process_env: bool = True
    """Node's own starters go by the real environment, which isn't Jest's `process.env`."""


Starter = Callable[[Child], None]


def _words(js: JavaScript, value: Value) -> list[str]:
    lists = [each for each in options(value) if isinstance(each, Seq)]
    words = js.it.iterate(value).all() if lists else ()
    if not lists and isinstance(value, Unknown) and value.doubt is not None:
        return ["*"]
    return [spell(texts[0]) if len(texts := options(js.it.to_text(word))) == 1 else "*" for word in words]


def _line(program: str, words: Sequence[str]) -> str:
    return " ".join([program, *map(shlex.quote, words)])


def _finish(js: JavaScript, name: str, arguments: Arguments) -> Value:
    result = js.it.unknown("it comes from a child process", truth=True)
    js.it.may_raise(LIBRARY_ERROR)
    for callback in filter(is_function, arguments.positional):
        js.jobs.start_timer(callback, Arguments([result.derived(), result.derived(), result.derived()]), 1)
    return js.library.call_standard(name, Arguments()) if "Sync" not in name else result


def _spawn(start: Starter, name: str, js: JavaScript, arguments: Arguments, defaults: Value = UNDEFINED) -> Value:
    """Takes a program or a line, perhaps its arguments, and perhaps options."""
    first = argument(arguments, 0)
    if name.startswith("bun.spawn"):
        words = _words(js, first if isinstance(first, Seq) else js.get(first, "cmd"))
        arguments = Arguments([Const(shlex.join(words)), argument(arguments, isinstance(first, Seq))])
    elif type(first) is Object:  # It only takes options, for the calls of its result.
        return js.native(name, partial(_spawn, start, name, js, defaults=first))
    has_list = any(isinstance(each, Seq) for each in options(argument(arguments, 1)))
    has_list = has_list or any(type(each) is Object for each in options(argument(arguments, 2)))
    given = Setting.given(js, arguments, 1 + has_list)
    is_script = name.endswith(("fork", "Worker", "Node"))
    if isinstance(argument(arguments, 0), Seq):
        lists = (each if isinstance(each, Seq) else js.array(each) for each in arguments.positional)
        texts, *filled_in = (_words(js, each) for each in lists)
        values = [words[0] if len(words) == 1 else shlex.join(words) for words in filled_in]
        lines, given = ["".join(map("".join, zip(texts, [*values, ""], strict=False)))], Setting(js, UNDEFINED)
    else:
        programs = [spell(each) for each in options(path_in(js, arguments))]
        words = _words(js, argument(arguments, 1))
        switches = _words(js, given["execArgv"].value)
        lines = [_line("node", [*switches, each, *words]) if is_script else _line(each, words) for each in programs]
    given = given | Setting(js, defaults)
    for line in lines:
        _remove_files(js, line, given["cwd"], is_literal=string(argument(arguments, 0)) == line.strip())
        extends = name.startswith(("execa", "tinyexec")) and not given["extendEnv"].is_off
        code = argument(arguments, 0) if given["eval"].is_on else given["input"].value
        reads_env = not name.startswith(_LEAVE_THE_ENVIRONMENT_TO_NODE)
        start(Child("node" if given["eval"].is_on else line, given["cwd"], given["env"], extends, code, reads_env))
    return _finish(js, name, arguments)


def _remove_files(js: JavaScript, line: str, directory: Setting, *, is_literal: bool) -> None:
    """Only in a literal line is a `*` the shell's, rather than something that isn't known."""
    directories = [] if directory.is_absent else [js.it.to_text(directory.value)]
    on_disk = FileCommands(js.process)
    on_disk.redirect(line, directories)
    for words in simple_commands(line):
        if words[0] == "cd":
            directories += map(Const, words[1:2])
        on_disk.run([Const(word) for word in words], directories, in_shell=is_literal)


def _spawn_each(start: Starter, js: JavaScript, arguments: Arguments) -> Value:
    for each in js.it.iterate(argument(arguments, 0)).all():
        line = js.get(each, "command") if type(each) is Object else each
        _spawn(start, "child_process.exec", js, Arguments([line, argument(arguments, 1)]))
    return js.it.unknown("it comes from a child process", truth=True)


def _set_up_cluster(start: Starter, js: JavaScript, arguments: Arguments) -> Value:
    """It stands for the forks that follow."""
    given = Setting.given(js, arguments, 0)
    if not given["exec"].is_absent:
        _spawn(start, "child_process.fork", js, Arguments([given["exec"].value, given["args"].value]))
    return UNDEFINED


def _connect_to_server(start: Starter, js: JavaScript, arguments: Arguments) -> Value:
    """An MCP client's transport, whose server gets almost none of the parent's variables."""
    given = Setting.given(js, arguments, 0)
    for program in options(js.it.to_text(given["command"].value)):
        line = _line(spell(program), _words(js, given["args"].value))
        start(Child(line, given["cwd"], given["env"] | Setting(js, js.object())))
    return js.it.unknown("it comes from a child process", truth=True)


def models(start: Starter) -> dict[str, Model]:
    found: dict[str, Model] = {name: partial(_spawn, start, name) for name in SPAWNERS}
    found |= dict.fromkeys(("concurrently", "concurrently.concurrently"), partial(_spawn_each, start))
    found |= dict.fromkeys(("cluster.setupPrimary", "cluster.setupMaster"), partial(_set_up_cluster, start))
    return {**found, "*.StdioClientTransport": partial(_connect_to_server, start)}
