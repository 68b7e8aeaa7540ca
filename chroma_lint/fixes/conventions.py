"""What a project already does, which its fixes have to agree with."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count

from chroma_lint.project.tree import Project
from chroma_lint.results import SiteReport
from chroma_lint.source import Unreadable

_MAY_SET_THE_FLAG = re.compile(r"(?:\.(?:py|ini|toml|cfg|ya?ml|sh|env)|(?:^|/)(?:Makefile|justfile|\.env[\w.]*))$")
_WORDS_FOR_ON = frozenset({"1", "true", "yes", "y", "on", "enabled"})
_WORD = re.compile(r"""["'](\w+)["']""")
_WIDTH = re.compile(r"^\s*(?:max-)?line[-_]length\s*=\s*(\d{2,3})\b", re.MULTILINE)
_STYLE_FILES = ("pyproject.toml", "ruff.toml", ".ruff.toml", ".flake8", "setup.cfg", "tox.ini")
_DEFAULT_WIDTH = 88
_DATABASE = "unit_test"


@dataclass(frozen=True)
class Conventions:
    flag: str
    word: str
    """What a suite should set the flag to."""
    words: tuple[str, ...]
    """What new code should take for on: `word`, and each word for on that the project sets."""
    width: int
    own_packages: frozenset[str]
    database: str = _DATABASE
    """The test database, under a name that production doesn't use."""


def find_conventions(project: Project, sites: Iterable[SiteReport]) -> Conventions:
    flags = project.settings.flags
    lines: dict[str, list[str]] = {flag: [] for flag in flags}
    for text in _texts(project, [path for path in project.files if _MAY_SET_THE_FLAG.search(path)]):
        for flag in flags:
            if flag in text:
                lines[flag] += [line for line in text.splitlines() if flag in line]
    flag = max(flags, key=lambda name: len(lines[name]))
    written, compared = _words(flag, lines[flag])
    known = compared or written
    word = "true" if "true" in known or not known else known[0]
    styles = _texts(project, [path for path in _STYLE_FILES if path in project.files])
    width = next((int(match[1]) for text in styles if (match := _WIDTH.search(text))), _DEFAULT_WIDTH)
    modules = [path.removesuffix(".py") for path in project.files if path.endswith(".py")]
    own = frozenset(part for module in modules for part in module.split("/"))
    taken = {each.database for site in sites for each in site.worlds["production"]}
    database = next(name for name in chain([_DATABASE], (f"{_DATABASE}_{n}" for n in count(2))) if name not in taken)
    return Conventions(flag, word, tuple(sorted({word, *written})), width, own, database)


def _words(flag: str, lines: list[str]) -> tuple[list[str], list[str]]:
    """The words for on that the flag is set to and compared with, given the lines that name it."""
    written, compared = [], []
    for line in lines:
        rest = line.partition(flag)[2]
        if re.search(r"==|!=|\bin\b", line):
            compared += _WORD.findall(line)
        elif match := re.match(r"""["']?\]?\s*[=:,]\s*["']?(\w+)""", rest):
            is_constant = rest.lstrip(" =").startswith(("True", "False")) and rest.startswith(" ")
            written += [] if is_constant else [match[1]]
    return _for_on(written), _for_on(compared)


def _for_on(words: list[str]) -> list[str]:
    return [word for word in words if word.lower() in _WORDS_FOR_ON]


def _texts(project: Project, paths: list[str]) -> Iterator[str]:
    for path in paths:
        with suppress(Unreadable):
            yield project.read(path).decode(errors="replace")
