"""Child processes whose code a test doesn't name by a path: console scripts, `-m package` and `-c code`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from chroma_lint.engine.codebase import Codebase

_STARTS = (b"subprocess", b"os.system", b"pexpect")
_ENTRY_POINT = re.compile(rb"""(?:^|["'\s])([\w.-]+)["']?[ \t]*=[ \t]*["']?([\w.]+:[\w.]+)""", re.M)
_RUN_MODULE = re.compile(rb"""-m["',\s]+([\w.]+)""")
_QUOTED_IMPORT = re.compile(rb"""(?:["';]|\\n|^[ \t]+)[ \t]*(?:from ([\w.]+) import (\w*)|import ([\w.]+))""", re.M)
_RUNS_TEXT = re.compile(rb"""-c["' ]|write_text\(""")
_SHELL_SCRIPT = re.compile(rb"""([\w-]+\.sh)["' ]""")
_PYTHON_SCRIPT = re.compile(rb"([\w-]+)\.py\b")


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
        for module, member, whole in _QUOTED_IMPORT.findall(content) if _RUNS_TEXT.search(content) else ():
            yield whole.decode() or f"{module.decode()}.{member.decode()}"
