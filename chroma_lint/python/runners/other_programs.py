"""Child processes of programs that have no model. Such a program may run the files that it is given or told of."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_

from chroma_lint.engine.spelling import spell
from chroma_lint.engine.strings import is_text
from chroma_lint.engine.values import NONE, Arguments, Cause, Const, Text, Unknown, Value, is_none, options, string
from chroma_lint.proof.reach import SITES
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.index.task_files import TaskFiles
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.written_code import behind_files, in_any_text, targets_of, written_text
from chroma_lint.system import machine
from chroma_lint.system.file_commands import FileCommands

_RUN_NO_CODE = frozenset(
    {"[", "cat", "chmod", "cmp", "cp", "diff", "echo", "find", "git", "grep", "head", "ln", "ls", "mkdir", "mv", "rg"}
    | {"rm", "sed", "tail", "tar", "test", "touch", "wc", "which", "pgrep", "pkill", "pip", "compileall", "py_compile"}
    | {"bandit", "black", "flake8", "isort", "mypy", "pycodestyle", "pyflakes", "pylint", "pyright", "radon", "ruff"}
)
_NAME_AN_APPLICATION = ("-A", "--app", "-m", "--settings")
_DEFAULT_FILES = {"flask": ("app.py", "wsgi.py"), "fastapi": ("main.py", "app.py", "api.py", "app/main.py")}

_TEST_RUNNERS = ("pytest", "py.test", "unittest", "nose2")
_RUN_TEXT = ("jupyter", "papermill", "ipython", "doctest", "nbconvert", *_TEST_RUNNERS)
_MAY_BE_CODE = re.compile(r"\w\(|import |api/v\d")
_CONTAINERS = ("docker", "docker-compose", "podman")


def note_other_program(py: Python, words: Sequence[Value], where: str = " in a child process") -> None:
    program = posixpath.basename(spell(words[0]))
    if program in _RUN_NO_CODE:
        return
    FileCommands(py.process).leave_to(words)
    paths = list(_files_among(py, [*map(spell, words[1:]), *_DEFAULT_FILES.get(program, ())]))
    paths += _configured(py, program, [*map(spell, words[1:])])
    hole = words[0].hole if isinstance(words[0], Text) else words[0]
    if isinstance(hole, Unknown) and hole.cause in py.it.skipped:
        py.it.note_gap(hole.cause, py.it.entry.targets)
    if string(words[0]) is None and not paths:
        program, paths = "a command that isn't known", list(_scripts_named_by_callers(py))
    py.it.note_gap(Cause(f"{program} may run code that the test names{where}", py.it.place()), _behind_texts(py, words))
    if paths:
        py.it.give_up(f"{program} may run {paths[0]}{where}", py.it.reach.within(paths) & SITES)


def _behind_texts(py: Python, words: Sequence[Value]) -> int:
    """For code among a program's words, in a file that was written for it, or in a document that it is handed."""
    texts = (*words[1:], *(written_text(py, word) for word in words))
    code = (each for each in texts if is_text(each) and _MAY_BE_CODE.search(spell(each)))
    found = reduce(or_, (targets_of(py, each) for each in code), 0)
    if posixpath.basename(spell(words[0])) in _RUN_TEXT:
        found |= in_any_text(py) | behind_files(py, [posixpath.basename(spell(word).rstrip("/")) for word in words[1:]])
    return found


def run_pytest(py: Python, arguments: Arguments) -> Value:
    """`pytest.main`, whose run isn't followed."""
    given = arguments.get(0, "args", NONE)
    words = [option for word in (() if is_none(given) else py.it.iterate(given).all()) for option in options(word)]
    note_other_program(py, [Const("pytest"), *(each for word in words for each in options(py.it.to_text(word)))], "")
    return py.it.unknown("it is the result of another run of pytest")


def _configured(py: Python, program: str, words: Sequence[str]) -> Iterator[str]:
    codebase = py.process.codebase
    for word in words if program in _TEST_RUNNERS else ():
        yield from codebase.shared(TaskFiles).tests_below(machine.in_project(word) or word)
    if program not in _CONTAINERS or not {"run", "up", "start", "exec"}.isdisjoint(words):
        yield from codebase.shared(PythonLoads).run_by(program, py.it.place().path)


def _files_among(py: Python, words: Sequence[str]) -> Iterator[str]:
    codebase = py.process.codebase
    for before, word in zip(["", *words], words, strict=False):
        option, _, value = word.rpartition("=")
        name, colon, _ = value.partition(":")
        if name.endswith(".py"):
            inside = machine.in_project(name)
            tail = inside or posixpath.normpath(name.rpartition("*")[2]).lstrip("./")
            yield from (path for path in codebase.sources("python") if f"/{path}".endswith(f"/{tail}"))
        elif name and (colon or (option or before) in _NAME_AN_APPLICATION):
            yield from reversed(codebase.shared(PythonLoads).imported(name, py.it.place().path))


def _scripts_named_by_callers(py: Python) -> Iterator[str]:
    for path in dict.fromkeys(frame.module.path for frame in py.it.frames()):
        if path in py.process.codebase.files and py.process.is_test_code(path):
            yield from _files_among(
                py, [text for text in py.process.codebase.scan(path).strings if text.endswith(".py")]
            )
