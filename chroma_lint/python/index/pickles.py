"""The modules that loading a pickle imports. Its opcodes are only searched, never run."""

from __future__ import annotations

import re

SUFFIXES = (".pkl", ".pickle", ".p", ".pck", ".joblib", ".dill", ".sav")
_OPCODE = r"[^\x00-\x7f]"
_GLOBAL = re.compile(rf"c([\w.]+)\n[\w.]+\n|{_OPCODE}.([\w.]+){_OPCODE}{{2}}.[\w.]+{_OPCODE}{{2}}", re.S | re.A)
"""Before protocol 4, and from then on."""


def modules_in(pickle: str) -> list[str]:
    """`pickle` has a character for each byte."""
    return list(dict.fromkeys(older or newer for older, newer in _GLOBAL.findall(pickle)))
