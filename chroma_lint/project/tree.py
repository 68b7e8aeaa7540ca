"""A project's files. The analysis reads the disk through nothing else."""

from __future__ import annotations

import hashlib
import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from chroma_lint.project.disk import read_file
from chroma_lint.project.gitignore import GitIgnore
from chroma_lint.project.settings import Settings
from chroma_lint.project.unreadable import Unreadable

JAVASCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte", ".astro")
SOURCE_SUFFIXES = (".py", *JAVASCRIPT_SUFFIXES)
DOCUMENTS = (".md", ".mdx", ".rst", ".txt")
_OTHER_CODE = (".ipynb", ".sh", ".pyw", ".pyx", ".wsgi", ".tac", ".cfg")
Question = Literal["kind", "content", "names", "tree"]
"""Whether it is a file or a directory, what the file holds, the names in the directory, or all the paths below it."""
_NAMED_LIKE_A_COMMAND = re.compile(r"(?:^|/)(?![A-Z_-]+$|[0-9a-f-]{32,}$)[^./]+$")
"""Unlike LICENSE, or data that is stored under its hash."""
_IS_JAVASCRIPT = re.compile(
    rb"\A#![^\n]*\b(?:node|nodejs|bun|deno|tsx|ts-node|zx)\b"
    rb"""|\A#![^\n]*\n["']:["'] *//[^\n]*\bnode"""
    rb"""|\A(?!#!)(?:[^\n]*\n){0,30}?(?:(?:const|let|var) [^\n=]+= require\(|import [^\n]+ from )["']"""
)
_IS_PYTHON = re.compile(rb"#![^\n]*(?:python|uv run)")
_TEMPLATE = re.compile(r"\.(?:[cm]?[jt]sx?[._]\w+|tpl|tmpl|template|hbs|handlebars|ejs|mustache|njk|txt)$")


def may_be_template(path: str) -> bool:
    """Whether a script may be made of it."""
    return not path.endswith((*SOURCE_SUFFIXES, ".map", ".snap")) and _TEMPLATE.search(path) is not None


def may_hold_code(path: str) -> bool:
    """Whether a file that is no source may have Python in it for a test to run."""
    name = path.rpartition("/")[2]
    is_made_into_code = ".py." in name or may_be_template(path)
    return is_made_into_code or name == "Makefile" or name.endswith((*DOCUMENTS, *_OTHER_CODE))


@dataclass
class Project:
    root: Path
    settings: Settings
    files: tuple[str, ...]
    """Every file of the project, of any type: sorted, relative to the root, with forward slashes."""
    links: dict[str, str] = field(default_factory=dict)
    """Symbolic links that stay inside the project, each with the path that it finally leads to. Not in `files`."""
    overlay: dict[str, bytes] = field(default_factory=dict)
    """Contents that stand in for files on disk: an editor's buffer, or an edit on trial."""
    subprojects: tuple[str, ...] = ()
    """Directories with settings of their own. Their files are not this project's."""
    unlisted: dict[str, str] = field(default_factory=dict)
    """Directories that couldn't be listed, each with the reason."""
    left_out: dict[str, bool] = field(default_factory=dict)
    """The source files, and directories of them, that git ignores (False) or the settings exclude (True)."""
    gitignore: GitIgnore | None = field(default=None, repr=False, compare=False)
    digests: dict[str, str] = field(default_factory=dict, init=False, repr=False, compare=False)
    """What `read` first answered for each path: a hash, or why it failed. A cached analysis depends on these."""
    ignore_answers: dict[str, bool] = field(default_factory=dict, init=False, repr=False, compare=False)
    questions: set[tuple[Question, str]] = field(default_factory=set, init=False, repr=False, compare=False)
    """What the analysed code has asked of the disk, and about which path."""

    @cached_property
    def scripts_without_ending(self) -> frozenset[str]:
        """The files that only their text shows to be JavaScript."""
        is_possible = any(path.endswith(("package.json", *JAVASCRIPT_SUFFIXES)) for path in self.files)
        return frozenset(self._without_ending(_IS_JAVASCRIPT) if is_possible else ())

    @cached_property
    def python_scripts_without_ending(self) -> list[str]:
        """They are no source of their own, but are read when a test starts one."""
        return self._without_ending(_IS_PYTHON)

    def _without_ending(self, start: re.Pattern[bytes]) -> list[str]:
        found = []
        for path in self.files:
            if "." not in path[path.rfind("/") + 1 :] and _NAMED_LIKE_A_COMMAND.search(path):
                with suppress(Unreadable):
                    found += [path] if start.match(self.read(path), 0, 4000) else []
        return found

    def is_javascript(self, path: str) -> bool:
        return path.endswith(JAVASCRIPT_SUFFIXES) or path in self.scripts_without_ending

    def is_source(self, path: str) -> bool:
        return path.endswith(SOURCE_SUFFIXES) or path in self.scripts_without_ending

    def may_be_test_code(self, path: str) -> bool:
        """By its path alone. It errs towards yes."""
        return bool(self.settings.tests) or "test" in path.lower()

    def files_from(self, prefix: str) -> tuple[str, ...]:
        """Those whose paths start so."""
        return self.files[bisect_left(self.files, prefix) : bisect_left(self.files, prefix + "\U0010ffff")]

    def read(self, path: str) -> bytes:
        try:
            data = self.overlay[path] if path in self.overlay else read_file(os.path.join(self.root, path))
        except Unreadable as error:
            self.digests.setdefault(path, error.reason)
            raise
        if path not in self.digests:
            self.digests[path] = hashlib.sha256(data).hexdigest()
        return data

    def sources_left_out(self, entry: str, suffixes: tuple[str, ...] = (".py",)) -> Iterator[tuple[str, bytes]]:
        """The files of one of `left_out`, each with its content."""
        below = (path.relative_to(self.root).as_posix() for path in (self.root / entry).rglob("*"))
        for path in sorted(each for each in (entry, *below) if each.endswith(suffixes) and "node_modules/" not in each):
            with suppress(Unreadable):
                yield path, self.read(path)

    def is_ignored(self, path: str) -> bool:
        """Whether a `.gitignore` covers the path, which need not exist."""
        if path not in self.ignore_answers:
            self.gitignore = self.gitignore or GitIgnore(self.root)
            self.ignore_answers[path] = self.gitignore.covers(path)
        return self.ignore_answers[path]
