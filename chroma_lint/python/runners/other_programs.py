"""Child processes of programs that have no model. Such a program may run the project's files that it is given."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence

from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import Value, string
from chroma_lint.proof.reach import SITES
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.semantics.language import Python
from chroma_lint.system import machine

_RUN_NO_CODE = frozenset(
    {"[", "cat", "chmod", "cmp", "cp", "diff", "echo", "find", "git", "grep", "head", "ln", "ls", "mkdir", "mv", "rg"}
    | {"rm", "sed", "tail", "tar", "test", "touch", "wc", "which", "pgrep", "pkill", "pip", "compileall", "py_compile"}
    | {"bandit", "black", "flake8", "isort", "mypy", "pycodestyle", "pyflakes", "pylint", "pyright", "radon", "ruff"}
)
_NAME_AN_APPLICATION = ("-A", "--app", "-m", "--settings")
_DEFAULT_FILES = {"flask": ("app.py", "wsgi.py"), "fastapi": ("main.py", "app.py", "api.py", "app/main.py")}


def note_other_program(py: Python, words: Sequence[Value]) -> None:
    program = posixpath.basename(spell(words[0]))
    if program in _RUN_NO_CODE:
        return
    paths = list(_files_among(py, [*map(spell, words[1:]), *_DEFAULT_FILES.get(program, ())]))
    if string(words[0]) is None and not paths:
        program, paths = "a command that isn't known", list(_scripts_named_by_callers(py))
    if paths:
        py.it.give_up(f"{program} may run {paths[0]} in a child process", py.it.reach.within(paths) & SITES)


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
