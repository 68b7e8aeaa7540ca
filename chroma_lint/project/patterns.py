"""Path patterns in .gitignore's syntax.

A library that tries every pattern on every path takes longer than all the rest of a cached run, so the
patterns of one file are joined into a few regular expressions. The tests compare the result with git's.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

_TOKEN = re.compile(r"\\.|\*+|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|.", re.DOTALL)
_MEMBER = re.compile(r"\[:(\w+):\]|\\?(.)(?:-\\?(.))?", re.DOTALL)
_CLASSES = {"alpha": "a-zA-Z", "digit": "0-9", "alnum": "a-zA-Z0-9", "upper": "A-Z", "lower": "a-z", "space": r"\s"}


@dataclass(frozen=True)
class _Rule:
    regex: str
    negated: bool
    anchored: bool
    directories_only: bool


class Patterns:
    def __init__(self, lines: Iterable[str]) -> None:
        # The last pattern that matches decides, and an alternation takes the first.
        self._rules = [rule for line in lines if (rule := _parse(line))][::-1]
        self._joined = {is_dir: (self._join(is_dir, False), self._join(is_dir, True)) for is_dir in (False, True)}

    def decide(self, path: str, is_dir: bool) -> bool | None:
        """True if a pattern names this very path, False if one with `!` takes it back, None if none does."""
        by_name, by_path = self._joined[is_dir]
        named, placed = by_name.fullmatch(path.rpartition("/")[2]), by_path.fullmatch(path)
        if named is None and placed is None:
            return None
        first = min(int(match.lastgroup[1:]) for match in (named, placed) if match and match.lastgroup)
        return not self._rules[first].negated

    def covers(self, path: str, is_dir: bool = False) -> bool:
        """Whether the patterns name the path or a directory above it."""
        return any(self.decide(part, is_dir or part != path) for part in lineage(path))

    def _join(self, is_dir: bool, anchored: bool) -> re.Pattern[str]:
        choices = [
            rf"{rule.regex}\Z(?P<r{index}>)"
            for index, rule in enumerate(self._rules)
            if rule.anchored == anchored and (is_dir or not rule.directories_only)
        ]
        return re.compile("|".join(choices) or "(?!)", re.DOTALL)


def lineage(path: str) -> list[str]:
    """`a`, `a/b` and `a/b/c` for `a/b/c`."""
    parts = path.split("/")
    return ["/".join(parts[:count]) for count in range(1, len(parts) + 1)]


def _parse(line: str) -> _Rule | None:
    pattern = line.rstrip(" ")
    if pattern.endswith("\\") and pattern != line:
        pattern += " "
    negated = pattern.startswith("!")
    body = pattern.removeprefix("!").removesuffix("/")
    if pattern.startswith("#") or not body:
        return None
    if body.startswith("**/") and "/" not in body[3:]:
        body = body[3:]
    *parents, name = body.removeprefix("/").split("/")
    regex = "".join("(?:[^/]+/)*" if part == "**" else _segment(part) + "/" for part in parents)
    regex += ".+" if name == "**" else _segment(name)
    return _Rule(regex, negated, "/" in body, pattern.endswith("/"))


def _segment(glob: str) -> str:
    return "".join(map(_token, _TOKEN.findall(glob)))


def _token(token: str) -> str:
    if token.startswith("*"):
        return "[^/]*"
    if token == "?":
        return "[^/]"
    if token in ("[", "\\"):  # Git lets a pattern that is cut short match nothing.
        return "(?!)"
    if not token.startswith("["):
        return re.escape(token[-1])
    negated = token[1] in "!^"
    members = "".join(
        _CLASSES.get(name, "") if name else re.escape(low) + (f"-{re.escape(high)}" if high > low else "")
        for name, low, high in _MEMBER.findall(token[1 + negated : -1])
    )
    return f"(?!/)[{'^' * negated}{members}]" if members else "(?!)"
