"""The globs and regular expressions with which a configuration picks files."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache

from wcmatch import glob

from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.semantics.builtins.patterns import translate
from chroma_lint.javascript.semantics.builtins.regexps import RegExp
from chroma_lint.system import machine

Matcher = Callable[[str], object]
"""Takes a path on the imagined machine."""
SCRIPT_ENDING = "?(c|m)[jt]s?(x)"
BY_SUFFIX = f"**/*.{{test,spec}}.{SCRIPT_ENDING}"
_GLOB_FLAGS = glob.GLOBSTAR | glob.EXTGLOB | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX


@cache
def _glob(root: str, pattern: str) -> Matcher:
    whole = pattern if pattern.startswith("/") else f"{glob.escape(machine.absolute(root))}/{pattern}"
    while (shorter := re.sub(r"/\./|/[^/*]+/\.\./", "/", whole, count=1)) != whole:
        whole = shorter
    # A bare group is an alternation to these runners' matcher.
    return glob.compile(re.sub(r"(?<![?*+@!\\])\(", "@(", whole), flags=_GLOB_FLAGS, limit=0).match


def globs(root: str, patterns: Sequence[str]) -> list[Matcher]:
    return [_glob(root, pattern) for pattern in patterns if not pattern.startswith("!")]


def trees(root: str, patterns: Sequence[str]) -> list[Matcher]:
    """Patterns that also cover whatever lies under a directory that they match."""
    return globs(root, [pattern.rstrip("/") + end for pattern in patterns for end in ("", "/**")])


def outside(directories: Sequence[str]) -> Matcher:
    starts = tuple(f"{machine.absolute(directory)}/" for directory in directories)
    return lambda location: not location.startswith(starts)


def negated(root: str, patterns: Sequence[str]) -> list[Matcher]:
    return globs(root, [pattern[1:] for pattern in patterns if pattern.startswith("!")])


def expression(given: Setting | str) -> re.Pattern[str] | None:
    flags = ""
    if isinstance(given, Setting):
        is_literal = isinstance(given.value, RegExp)
        given, flags = (given["source"].text or "", given["flags"].text or "") if is_literal else (given.text or "", "")
    if pattern := given and translate(given, flags):
        return pattern.compiled
    return None


def expressions(sources: Sequence[Setting | str]) -> list[Matcher]:
    return [pattern.search for pattern in map(expression, sources) if pattern is not None]


def template(target: str) -> str:
    return re.sub(r"\$(\d)", r"\\g<\1>", target.replace("\\", "\\\\"))
