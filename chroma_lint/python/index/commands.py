"""Child processes whose code a test doesn't name by a path: console scripts, `-m package` and `-c code`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.python.index.task_files import TaskFiles

_STARTS = (b"subprocess", b"os.system", b"pexpect", b"os.popen", b"os.spawn", b"posix_spawn")
_ENTRY_POINT = re.compile(rb"""(?:^|["'\s])([\w.-]+)["']?[ \t]*=[ \t]*["']?([\w.]+:[\w.]+)""", re.M)
_RUN_MODULE = re.compile(rb"""-m["',\s]+([\w.]+)""")
_QUOTED_IMPORT = re.compile(rb"""(?:["';]|\\n|^[ \t]+)[ \t]*(?:from ([\w.]+) import (\w*)|import ([\w.]+))""", re.M)
_RUNS_TEXT = re.compile(rb"""-c["' ]|write_text\(""")
_SHELL_SCRIPT = re.compile(rb"""([\w-]+\.sh)["' ]""")
_QUOTED_PROGRAM = re.compile(rb"""["'](?:[\w.{}-]*/)*([\w-]+)["' ]""")
_BEFORE_A_PROGRAM = re.compile(
    rb"""(?:(?<![\w\])])\[|(?:run|call|output|[Pp]open|system|spawn|which|split)\(\(?"""
    rb"""|(?i:cmd|command) =|/|run["'],)\s*f?$"""
)
_IN_A_LINE = re.compile(rb"(?:&& *| run )(?:[\w.{}-]*/)*([\w-]+)")
_RUNS_TESTS = (
    b"pytest.main(",
    *(before + runner for before in (b'"', b"'", b"-m ") for runner in (b"pytest", b"unittest")),
)
_COLLECTED = frozenset({"test", "tests"})
"""What lies in these directories is run as a test anyway."""
_QUOTED = re.compile(rb""""([^"\n]*)"|'([^'\n]*)'""")
_PYTHON_SCRIPT = re.compile(rb"([\w-]+)\.py\b")


def _imported_in_strings(content: bytes) -> Iterator[str]:
    for module, member, whole in _QUOTED_IMPORT.findall(content):
        yield whole.decode() or f"{module.decode()}.{member.decode()}"


class Commands:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase

    @cached_property
    def installed(self) -> dict[str, str]:
        """The `module:function` behind each command that the project installs."""
        paths = (p for p in self.codebase.files if p.endswith(("pyproject.toml", "setup.cfg", "setup.py")))
        found = (pair for path in sorted(paths) for pair in _ENTRY_POINT.findall(self.codebase.content(path)))
        return {name.decode(): target.decode() for name, target in found}

    @cached_property
    def _shell_scripts(self) -> dict[str, list[str]]:
        """By their file names."""
        found: dict[str, list[str]] = {}
        for path in (path for path in self.codebase.project.files if path.endswith(".sh")):
            found.setdefault(posixpath.basename(path), []).append(path)
        return found

    def modules_run_by(self, path: str) -> Iterator[str]:
        """Dotted names, some of which may be no modules of the project."""
        content = self.codebase.content(path)
        if any(self.codebase.spells(path, word) for word in (b"exec(", b"eval(")):
            yield from _imported_in_strings(content)
        if not any(self.codebase.spells(path, word) for word in _STARTS):
            return
        for name in sorted(set(_SHELL_SCRIPT.findall(content))) if b".sh" in content else ():
            for script in self._shell_scripts.get(name.decode(), ()):
                yield from (each.decode() for each in _PYTHON_SCRIPT.findall(self.codebase.content(script)))
                content += self.codebase.content(script)
        for name in _RUN_MODULE.findall(content):
            yield from (name.decode(), f"{name.decode()}.__main__")
        for command, target in self.installed.items():
            if command.encode() in content and re.search(rb"""["'/]%s["' ]""" % re.escape(command).encode(), content):
                yield target.partition(":")[0]
        yield from _imported_in_strings(content) if _RUNS_TEXT.search(content) else ()

    def other_programs_of(self, path: str) -> list[str]:
        """The programs that a file may start, of those which the project has files for."""
        if not any(self.codebase.spells(path, word) for word in _STARTS):
            return []
        content, known = self.codebase.content(path), self.codebase.shared(TaskFiles).by_program
        quoted = (each for each in _QUOTED_PROGRAM.finditer(content) if each[1].decode().lower() in known)
        words = [
            each[1] for each in quoted if _BEFORE_A_PROGRAM.search(content, max(each.start() - 40, 0), each.start())
        ]
        words += _IN_A_LINE.findall(content) if b"&&" in content or b" run " in content else []
        return sorted({word.decode().lower() for word in words} & known.keys())

    def tests_run_by(self, path: str) -> Iterator[str]:
        """The tests in the directories that a file may hand to a test runner."""
        if not any(self.codebase.spells(path, word) for word in (*_STARTS, b"pytest.main")):
            return
        content = self.codebase.content(path)
        quoted = _QUOTED.findall(content) if any(word in content for word in _RUNS_TESTS) else ()
        for word in sorted({word for text in quoted for word in b"".join(text).decode(errors="replace").split()}):
            if posixpath.basename(word.rstrip("/")) in self._directories:
                below = self.codebase.shared(TaskFiles).tests_below(word)
                yield from (test for test in below if _COLLECTED.isdisjoint(test.split("/")))

    @cached_property
    def _directories(self) -> set[str]:
        """By their own names."""
        return {posixpath.basename(path) for path in self.codebase.listing if _COLLECTED.isdisjoint(path.split("/"))}
