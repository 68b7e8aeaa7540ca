"""Child processes whose code a test doesn't name by a path: console scripts, `-m package` and `-c code`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Set
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.python.index.starters import may_start_programs
from chroma_lint.python.index.syntax_trees import literals_of
from chroma_lint.python.index.task_files import TaskFiles
from chroma_lint.python.syntax.inventory import Role
from chroma_lint.python.syntax.loose_code import imports_in

_ENTRY_POINT = re.compile(r"""(?:^|["'\s])([\w.-]+)["']?[ \t]*=[ \t]*["']?([\w.]+:[\w.]+)""", re.M)
_RUN_MODULE = re.compile(r"""-m["',\s]+([\w.]+)""")
_PROGRAM = re.compile(r"(?:^|&& *|\| *|; *| run )(?:\w+=\S* +)*(?:[\w.{}-]*/)*([\w-]+)(?= |$)")
_WORD = re.compile(r"[\w.-]+")
_COLLECTED = frozenset({"test", "tests"})
"""What lies in these directories is run as a test anyway."""


class Commands:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase

    @cached_property
    def installed(self) -> dict[str, str]:
        """The `module:function` behind each command that the project installs."""
        paths = (p for p in self.codebase.files if p.endswith(("pyproject.toml", "setup.cfg", "setup.py")))
        texts = (text for path in sorted(paths) for text in self.codebase.texts_holding(path, ":"))
        return dict(pair for text in texts for pair in _ENTRY_POINT.findall(text))

    @cached_property
    def _shell_scripts(self) -> dict[str, list[str]]:
        """By their file names."""
        found: dict[str, list[str]] = {}
        for path in (path for path in self.codebase.project.files if path.endswith(".sh")):
            found.setdefault(posixpath.basename(path), []).append(path)
        return found

    def modules_run_by(self, path: str) -> Iterator[str]:
        """Dotted names, some of which may be no modules of the project."""
        if not self.starts_any(path):
            return
        texts = list(self.codebase.scan(path).texts)
        for name in sorted(self._shell_scripts.keys() & _words_in(texts)):
            for script in self._shell_scripts[name]:
                texts.append(self.codebase.text_of(script))
                yield from (word.removesuffix(".py") for word in sorted(_words_in(texts[-1:])) if word.endswith(".py"))
                yield from imports_in(texts[-1])
        for name in (name for text in texts for name in _RUN_MODULE.findall(text)):
            yield from (name, f"{name}.__main__")
        words = set(_programs_in(texts))
        yield from (target.partition(":")[0] for command, target in self.installed.items() if command in words)

    def other_programs_of(self, path: str) -> list[str]:
        """The programs that a file may start, of those which the project has files for."""
        known = self.codebase.shared(TaskFiles).by_program.keys()
        return sorted({program for _, program in self.lines_with(known, path)}) if self.starts_any(path) else []

    def starts_any(self, path: str) -> bool:
        return may_start_programs(self.codebase.scan(path))

    def lines_with(self, programs: Set[str], path: str) -> Iterator[tuple[int, str]]:
        """Where a string may start with one of them."""
        if not programs.isdisjoint(_programs_in(self.codebase.scan(path).texts)):
            leading = (each for each in literals_of(self.codebase, path) if each.role is Role.LEADING)
            yield from ((line, each) for text, line, _ in leading for each in _programs_in([text]) if each in programs)

    def tests_run_by(self, path: str) -> Iterator[str]:
        """The tests in the directories that a file may hand to a test runner."""
        scan = self.codebase.scan(path)
        starts_runner = may_start_programs(scan) and any(map(scan.texts.holds, ("pytest", "unittest")))
        texts = scan.texts if starts_runner or scan.spells("pytest.main") else ()
        for word in sorted({word for text in texts for word in text.split()}):
            if posixpath.basename(word.rstrip("/")) in self._directories:
                below = self.codebase.shared(TaskFiles).tests_below(word)
                yield from (test for test in below if _COLLECTED.isdisjoint(test.split("/")))

    @cached_property
    def _directories(self) -> set[str]:
        """By their own names."""
        return {posixpath.basename(path) for path in self.codebase.listing if _COLLECTED.isdisjoint(path.split("/"))}


def _words_in(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in _WORD.findall(text)}


def _programs_in(texts: Iterable[str]) -> Iterator[str]:
    """The words that would name one, if these were command lines."""
    return (program for text in texts for line in text.splitlines() for program in _PROGRAM.findall(line.strip()))
