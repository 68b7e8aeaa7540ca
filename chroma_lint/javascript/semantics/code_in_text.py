"""Code that a run has as text: what it evaluates, hands to a child, or writes and loads. It isn't followed."""

from __future__ import annotations

import re
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import MISSING, Arguments, Const, Text, Value, options, string
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.system import machine

_SPECIFIER = re.compile(r"""["'`]([^"'`\s]{1,300})["'`]|(\S+\.[cm]?[jt]sx?)\b""")
_MAY_HOLD_SITE = re.compile(r"(?i)chroma|api/v\d")
_WRITE_FILES = [
    f"{name}{how}"
    for name in ("writeFile", "appendFile", "copyFile", "outputFile", "cp", "rename")
    for how in ("", "Sync")
]


class CodeInText:
    """For one codebase."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._codebase.sources("javascript"):
            found.setdefault(_steps(path)[-1], []).append(path)
        return found

    def ending_like(self, path: str) -> list[str]:
        """The scripts that have most of its end in common. Where a text runs isn't known."""
        steps = _steps(path)
        found = self._by_stem.get(steps[-1], []) if steps else []
        for count in range(2, len(steps) + 1):
            found = [each for each in found if _steps(each)[-count:] == steps[-count:]] or found
        return found

    def bundled_into(self, location: str) -> list[str]:
        """A file of the build output that has no source of its name may be made of any."""
        built = re.match(r"(.*/|)(dist|build|out)/", machine.in_project(location) or "")
        return [path for path in self._codebase.sources("javascript") if built and path.startswith(f"{built[1]}src/")]

    @cached_property
    def rewritten_by_name(self) -> set[str]:
        """The scripts whose names are spelt, other than for an import, by a file that writes files."""
        codebase = self._codebase
        writers = (path for path in codebase.sources("javascript") if codebase.scan(path).names.has_any(_WRITE_FILES))
        named = (self.ending_like(text) for path in writers for text in codebase.scan(path).strings)
        return {paths[0] for paths in named if len(paths) == 1}


def _steps(path: str) -> list[str]:
    steps = [step for step in re.sub(r"\.[cm]?[jt]sx?$", "", path).split("/") if step.strip(".")]
    return steps[:-1] if len(steps) > 1 and steps[-1] == "index" else steps or [""]


def files_behind_text(js: JavaScript, code: Value) -> list[str]:
    """The file that it was read from, and those that it names."""
    texts, found = js.process.codebase.shared(CodeInText), []
    for text in (each for each in options(code) if isinstance(each, (Const, Text))):
        if text.origin is not None and text.origin.note == f"the file {text.origin.path}":
            found += [text.origin.path] if js.process.codebase.project.is_javascript(text.origin.path) else []
        words = (quoted or bare for quoted, bare in _SPECIFIER.findall(spell(text)))
        found += [path for word in words if "/" in word or "." in word for path in texts.ending_like(word)]
    return found


def sites_in_text(js: JavaScript, code: Value) -> int:
    """Any of those that only text holds, unless this text is known to have none."""
    texts = [string(each) for each in options(code) if each is not MISSING]
    return js.modules.sites_in_text if any(text is None or _MAY_HOLD_SITE.search(text) for text in texts) else 0


def targets_of_text(js: JavaScript, code: Value) -> int:
    return js.it.reach.within(files_behind_text(js, code)) | sites_in_text(js, code)


def run_text(js: JavaScript, arguments: Arguments) -> Value:
    it, targets = js.it, js.it.reach.at(*js.it.place()[:2])
    for given in arguments.values():
        targets |= targets_of_text(js, given) | reach_of(given)
    return it.give_up("it runs code from a string", targets)
