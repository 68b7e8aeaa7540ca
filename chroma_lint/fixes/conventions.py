"""What a project already does, which its fixes have to agree with."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count

from chroma_lint.project.tree import Project
from chroma_lint.project.unreadable import Unreadable

_MAY_SET_THE_FLAG = re.compile(
    r"(?:\.(?:py|ini|toml|cfg|ya?ml|sh|env|[cm]?[jt]s)|(?:^|/)(?:Makefile|justfile|package\.json|\.env[\w.]*))$"
)
_WORDS_FOR_ON = frozenset({"1", "true", "yes", "y", "on", "enabled"})
_WIDTH = re.compile(r"^\s*(?:max-)?line[-_]length\s*=\s*(\d{2,3})\b", re.MULTILINE)
_STYLE_FILES = ("pyproject.toml", "ruff.toml", ".ruff.toml", ".flake8", "setup.cfg", "tox.ini")
_DEFAULT_WIDTH = 88


@dataclass(frozen=True)
class Conventions:
    flag: str
    word: str
    """What a suite should set the flag to."""
    words: tuple[str, ...]
    """What new code should take for on: `word`, and each word for on that the project sets."""
    width: int
    own_packages: frozenset[str]


def find_conventions(project: Project, accepted: str) -> Conventions:
    """`accepted` is the word for on that the analysis chose: `true`, unless the code takes only another."""
    flags = project.settings.flags
    lines: dict[str, list[str]] = {flag: [] for flag in flags}
    for text in _texts(project, [path for path in project.files if _MAY_SET_THE_FLAG.search(path)]):
        for flag in flags:
            if flag in text:
                lines[flag] += [line for line in text.splitlines() if flag in line]
    flag = max(flags, key=lambda name: len(lines[name]))
    written = _words_written(flag, lines[flag])
    # Code that compares the flag decides the word. Where none does, the project's habit does.
    is_free = accepted == "true" and not any(re.search(r"""["']true["']""", line) for line in lines[flag])
    word = written[0] if is_free and written and "true" not in written else accepted
    styles = _texts(project, [path for path in _STYLE_FILES if path in project.files])
    width = next((int(match[1]) for text in styles if (match := _WIDTH.search(text))), _DEFAULT_WIDTH)
    modules = [path.removesuffix(".py") for path in project.files if path.endswith(".py")]
    own = frozenset(part for module in modules for part in module.split("/"))
    return Conventions(flag, word, tuple(sorted({word, *written})), width, own)


def numbered(name: str) -> Iterator[str]:
    return chain([name], (f"{name}_{number}" for number in count(2)))


def _words_written(flag: str, lines: list[str]) -> list[str]:
    """The words for on that these lines set the flag to."""
    written = []
    for rest in (line.partition(flag)[2] for line in lines if not re.search(r"==|!=|\bin\b", line)):
        is_constant = rest.startswith(" ") and rest.lstrip(" =").startswith(("True", "False"))
        if not is_constant and (match := re.match(r"""["']?\]?\s*[=:,]\s*["']?(\w+)""", rest)):
            written.append(match[1])
    return [word for word in written if word.lower() in _WORDS_FOR_ON]


def texts_of(project: Project, suffixes: tuple[str, ...]) -> Iterator[str]:
    """Of the files of those kinds that can be read."""
    return _texts(project, [path for path in project.files if path.endswith(suffixes)])


def _texts(project: Project, paths: list[str]) -> Iterator[str]:
    for path in paths:
        with suppress(Unreadable):
            yield project.read(path).decode(errors="replace")
