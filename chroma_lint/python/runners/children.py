"""Child processes that run the project's own Python code."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence
from functools import partial

from chroma_lint.engine.calls import activate
from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.flow import Frame, Raised
from chroma_lint.engine.keepers import callbacks_in
from chroma_lint.engine.libraries import may_call
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    Arguments,
    Cause,
    Const,
    Items,
    Module,
    Native,
    Text,
    Value,
    is_none,
    options,
    string,
)
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.reach import SITES
from chroma_lint.python.index.commands import Commands
from chroma_lint.python.index.starters import TAKE_A_COMMAND, TAKE_A_LIST, TAKE_WORDS
from chroma_lint.python.libraries.imports import locate_file
from chroma_lint.python.runners.other_programs import note_other_program, run_pytest
from chroma_lint.python.runners.shell import Command, commands_in, for_each_line
from chroma_lint.python.semantics.finder import Location
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Instance, Model
from chroma_lint.python.semantics.written_code import behind_any_text, behind_files, in_any_text, written_text
from chroma_lint.python.syntax.read import read
from chroma_lint.system import files, machine
from chroma_lint.system.environment import Environment
from chroma_lint.system.file_commands import FileCommands

MAX_GENERATIONS = 3
Starter = Callable[[Driver], Python]
_PYTHON = re.compile(r"(.*/)?python[\d.]*(\.exe)?$")
_SHEBANG = re.compile(r"#!.*python")
_OF_FILES = ("rm", "mv", "find", "git")
_SERVERS = ("uvicorn", "gunicorn", "hypercorn", "daphne")


def models(parent: Driver, start: Starter) -> dict[str, Model]:
    spawn = partial(_spawn, parent, start)

    def spread(name: str, py: Python, arguments: Arguments) -> Value:
        given, keywords = arguments.positional[TAKE_WORDS[name] :], arguments.keywords
        if name.endswith("e") and given and arguments.more_positional is None:
            given, keywords = given[:-1], {"env": given[-1]}
        return spawn(py, Arguments([Seq("list", Items(tuple(given), arguments.more_positional))], keywords))

    def listed(index: int, py: Python, arguments: Arguments) -> Value:
        return spawn(py, Arguments([arguments.get(index)], {"env": arguments.get(index + 1, "env", NONE)}))

    def named(program: str, py: Python, arguments: Arguments) -> Value:
        words = Items((Const(program), *arguments.positional), arguments.more_positional)
        return spawn(py, Arguments([Seq("list", words)], {"cwd": arguments.keywords.get("_cwd", NONE)}))

    def command(py: Python, arguments: Arguments) -> Value:
        program = string(arguments.get(0, "path")) or ""
        return Native(program, partial(named, program, py)) if posixpath.basename(program) in _OF_FILES else MISSING

    return {
        **{f"{home}.{program}": partial(named, program) for home in ("sh", "plumbum.cmd") for program in _OF_FILES},
        "sh.Command": command,
        **dict.fromkeys(TAKE_A_COMMAND, spawn),
        "pytest.main": run_pytest,
        **{name: partial(spread, name) for name in TAKE_WORDS},
        **{name: partial(listed, index) for name, index in TAKE_A_LIST.items()},
    }


def _spawn(parent: Driver, start: Starter, py: Python, arguments: Arguments) -> Value:
    def run_line(line: Value) -> None:
        start_in = [py.it.to_text(given)] if not is_none(given := arguments.keywords.get("cwd", NONE)) else []
        on_disk = FileCommands(py.process)
        on_disk.redirect("" if isinstance(line, Seq) else spell(line), start_in)
        for command in commands_in(py, line, start_in):
            in_shell = not isinstance(line, Seq) or command.words[0] not in line.items.known
            on_disk.run(command.words, command.directories, in_shell=in_shell)
            if _may_be_ours(py, spell(command.words[0])):
                _run_child(py, parent, start, command, arguments)
            else:
                note_other_program(py, command.words)

    for_each_line(py, arguments.get(0, "args", arguments.keywords.get("command", MISSING)), run_line)
    return py.it.unknown("it comes from a child process", truth=True)


def _may_be_ours(py: Python, program: str) -> bool:
    scripts = py.process.codebase.project.python_scripts_without_ending
    is_file = program.endswith(".py") or (machine.in_project(program) or posixpath.normpath(program)) in scripts
    is_file = is_file or _SHEBANG.match(spell(written_text(py, Const(program)))) is not None
    return bool(_PYTHON.match(program)) or is_file or program in _SERVERS or bool(_script(py, program))


def _script(py: Python, program: str) -> str | None:
    return py.process.codebase.shared(Commands).installed.get(posixpath.basename(program))


def _run_child(starter: Python, parent: Driver, start: Starter, command: Command, arguments: Arguments) -> None:
    if not parent.run.wanted & SITES:
        return
    if parent.generation >= MAX_GENERATIONS:
        parent.it.give_up("child processes start one another too deeply to follow", SITES)
        return
    it, child = parent.it, Driver(parent.run, parent=parent)
    py = start(child)
    py.started_by = starter
    trace = it.trace("starts a child process")

    def run() -> None:
        child.it.doubt = it.doubt
        _inherit(parent, child, arguments)
        for directory in command.directories:
            child.process.change_directory(directory)
        for name, value in command.variables.items():
            child.process.environment.put(child.it, Const(name), value)
        if string(given := arguments.keywords.get("input", NONE)) is not None:
            py.it.set_attribute(
                py.library.external("sys"), "stdin", py.it.apply(py.library.value("io.StringIO"), given)
            )
        try:
            _run_command(py, command.words, given)
        except Raised as error:
            if not all(map(_may_be_success, options(error.value))):
                raise

    with child.apart():
        targets = parent.run.reach.at(it.place().path, it.place().line) | in_any_text(starter)
        child.step(it.entry.name, trace, targets, run, in_test=it.entry.is_test)
        written = dict(child.process.files.slots)
    files.take_over(parent.process, written)


def _may_be_success(raised: Value) -> bool:
    """Whether it is how a script ends well."""
    if not isinstance(raised, Instance) or raised.cls.name != "SystemExit":
        return False
    given = raised.slots.get("args")
    codes = (code for each in (given.items.known if isinstance(given, Seq) else ()) for code in options(each))
    return not all(isinstance(code, Const) and code.value for code in list(codes) or [NONE])


def _inherit(parent: Driver, child: Driver, arguments: Arguments) -> None:
    it, process = child.it, child.process
    process.files.slots.update(parent.process.files.slots)
    process.slots.update(parent.process.slots)

    def adopt(given: Value) -> None:
        source = parent.process.environment if is_none(given) else given
        if not isinstance(source, Environment):
            process.environment.clear(it)
        if isinstance(source, Table):
            process.environment.update(it, source)
        else:
            process.environment.open_up(it, it.unknown("the child's environment isn't known", doubtful=True))

    it.for_each(arguments.keywords.get("env", NONE), adopt)


def _run_command(py: Python, words: Sequence[Value], standard_input: Value) -> None:
    program, *rest = words
    name = spell(program)
    for entry in reversed((string(py.process.environment.peek("PYTHONPATH")) or "").split(":")):
        if entry:
            _put_on_path(py, py.process.resolve(Const(entry)))
    if _PYTHON.match(name):
        rest = [part for word in rest[:1] for part in _apart(word)] + rest[1:]
        while rest and spell(rest[0]).startswith("-") and spell(rest[0]) not in ("-m", "-c", "-"):
            rest = rest[2 if spell(rest[0]) in ("-W", "-X") else 1 :]
        if not rest or spell(rest[0]) == "-":
            if not any(spell(word) in ("-V", "--version", "-h", "--help") for word in words):
                _put_on_path(py, py.process.directory)
                _run_text(py, [standard_input if string(standard_input) else py.data()])
            return
        program, *rest = rest
        name = spell(program)
        if name in ("-m", "-c") and rest:
            _put_on_path(py, py.process.directory)
            _set_arguments(py, rest)
            (_run_module if name == "-m" else _run_text)(py, rest)
            return
    _set_arguments(py, [program, *rest])
    if name in _SERVERS:
        _serve(py, rest)
    elif (target := _script(py, name)) is not None:
        py.it.apply(py.it.apply(py.library.value("_model.resolve"), Const(target)))
    elif (location := locate_file(py, program)) is not None:
        _put_on_path(py, Const(machine.absolute(posixpath.dirname(location.file or ""))))
        if _may_matter(py, location):
            run_as_main(py, location, "")
    elif string(program) and (location := locate_file(py, Const(f"{name}/__main__.py"))) is not None:
        _put_on_path(py, py.process.resolve(program))
        run_as_main(py, location, "")
    elif isinstance(text := files.read(py.process, program), (Const, Text)):
        _run_text(py, [text])
    elif string(program) is None and not machine.is_temporary(program):
        py.imports.load_any_file(program)
    elif machine.is_temporary(program) or string(py.process.resolve(program)) in py.process.files.slots:
        _run_text(py, [py.data()])


def _apart(option: Value) -> list[Value]:
    """Python takes `-mjobs` for `-m jobs`."""
    text = string(option) or ""
    return [Const(text[:2]), Const(text[2:])] if text[:2] in ("-m", "-c") and text[2:] else [option]


def _may_matter(py: Python, script: Location) -> bool:
    """Production is followed only to see where its clients go, and one script may start dozens of others."""
    if py.process.circumstances.world != "production" or script.file not in py.process.codebase.files:
        return True
    return bool(py.it.reach.at(script.file or "", 0) & py.it.wanted & SITES)


def _set_arguments(py: Python, words: Sequence[Value]) -> None:
    py.it.set_attribute(py.library.external("sys"), "argv", Seq("list", Items(tuple(words))))


def _put_on_path(py: Python, directory: Value) -> None:
    items = py.imports.path.items
    py.imports.path.replace(py.it, Items((directory, *items.known), items.rest))


def _run_module(py: Python, words: Sequence[Value]) -> None:
    name = string(words[0])
    if name in _SERVERS:
        _serve(py, words[1:])
    elif name is None:
        py.imports.load_computed(words[0])
    elif (location := py.imports.locate_runnable(name)) is not None:
        package = name if location.directory is not None else name.rpartition(".")[0]
        if package:
            py.imports.load(package)
        run_as_main(py, location, package)
    else:
        note_other_program(py, words)


def run_as_main(py: Python, location: Location, package: str) -> Module:
    module = py.imports.create("__main__", Location(location.file, None))
    module.slots["__package__"] = Const(package)
    py.imports.execute(module)
    return module


def _run_text(py: Python, words: Sequence[Value]) -> None:
    """`python -c`, or a script that the test wrote. Its lines are counted from the call that starts the child."""
    place = py.it.place()
    code = spell(words[0]) if isinstance(words[0], Const) else spell(words[0]).replace("*", "_")
    if not isinstance(words[0], Const):
        nearby = py.it.reach.at(place.path, place.line) | behind_any_text(py) if code == "_" else behind_files(py)
        py.it.note_gap(Cause("a child process runs code that isn't known", place), nearby & SITES)
    if code == "_":
        return
    body = read(("\n" * (place.line - 1) + code).encode(errors="replace"), place.path).body
    module = Module("__main__", place.path, is_text=True)
    module.slots["__name__"] = Const("__main__")
    activate(py.it, Frame(module, None, py.it.frame, len(py.it.heap.trail)), body)


def _serve(py: Python, words: Sequence[Value]) -> None:
    _put_on_path(py, py.process.directory)
    target = next(
        (word for word in words if re.fullmatch(r"[A-Za-z_][\w.]*:[A-Za-z_]\w*(\(\))?", spell(word))), MISSING
    )
    if target is not MISSING:
        application = py.it.apply(py.library.value("_model.resolve"), Const(spell(target).removesuffix("()")))
        if spell(target).endswith("()") or any(spell(word) == "--factory" for word in words):
            application = py.it.apply(application)
        may_call(
            py.it, callbacks_in(py.it, [application]), Cause("a server in a child process may call it", py.it.place())
        )
    else:
        note_other_program(py, [Const("a server"), *words])
