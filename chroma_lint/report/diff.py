"""Edits as a patch that `git apply` and `patch -p1` accept."""

from __future__ import annotations

import difflib
import io
import os
import re


def unified_diff(path: str, before: bytes | None, after: bytes) -> bytes:
    """In bytes, so that the file's encoding and line ends survive. `before` is None for a new file."""
    old_name = b"/dev/null" if before is None else _name("a/" + path)
    old, new = io.BytesIO(before or b"").readlines(), io.BytesIO(after).readlines()
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, old_name, _name("b/" + path))
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def _name(path: str) -> bytes:
    name = os.fsencode(path)
    quoted = re.sub(rb'[\x00-\x1f\x7f"\\]', lambda match: b"\\%03o" % match[0][0], name)
    if quoted != name:
        return b'"' + quoted + b'"'
    return name + b"\t" if b" " in name else name
