"""Which collection and database names Chroma rejects."""

from __future__ import annotations

import re

from chroma_lint.engine.strings import parts_of
from chroma_lint.engine.values import Text, Value, string

MIN_LENGTH, MAX_LENGTH = 3, 512
_FORBIDDEN = re.compile(r"[^A-Za-z0-9._+-]")
_IPV4 = re.compile(r"((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(\.|$)){4}")


def fault_in(name: Value, *, length_only: bool = False) -> str | None:
    """Why Chroma certainly rejects a name. A local store checks only the length of a database's name."""
    whole = string(name)
    if whole is None and not isinstance(name, Text):
        return None
    if whole is not None and len(whole) < MIN_LENGTH:
        return f"it is shorter than {MIN_LENGTH} characters"
    if length_only or "/%mock" in repr(name):
        return None
    known = [part for part in parts_of(name) if isinstance(part, str)]
    start, end = (name.prefix, name.suffix) if isinstance(name, Text) else (known[0], known[0])
    if found := next(filter(None, map(_FORBIDDEN.search, (part.replace("%temp", "") for part in known))), None):
        return f"it contains {found[0]!r}"
    if sum(map(len, known)) > MAX_LENGTH:
        return f"it is longer than {MAX_LENGTH} characters"
    if any(".." in part for part in known):
        return "it contains '..'"
    if (start and not start[0].isalnum() and not start.startswith("%temp")) or (end and not end[-1].isalnum()):
        return "it doesn't start and end with a letter or digit"
    return "it is an IPv4 address" if whole is not None and _IPV4.fullmatch(whole) else None
