"""Lays an edited Python file out with ruff, which is only told to keep what the file already had."""

from __future__ import annotations

import subprocess
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import PurePosixPath

import libcst as cst
from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped,unused-ignore]

from chroma_lint.fixes.document import Document, open_document
from chroma_lint.fixes.workspace import Workspace

_FORMAT = ("format", "--config", "format.line-ending='lf'")
_IMPORT_RULES = ("F401", "I001")
"""No unused import, and imports in order."""


@dataclass(frozen=True)
class _Ruff:
    options: tuple[str, ...]

    def run(self, code: str, *arguments: str) -> str | None:
        """None if ruff finds fault with the code."""
        command = [find_ruff_bin(), *arguments, *self.options, "--no-cache", "--quiet", "-"]
        done = subprocess.run(command, input=code.encode(), capture_output=True)
        return None if done.returncode else done.stdout.decode()


def tidy(workspace: Workspace, path: str, edited: bytes) -> bytes:
    document = open_document(path, edited)
    before = workspace.document(path).module.code if workspace.content(path).strip() else ""
    code = document.module.code
    ruff = _ruff_for(workspace, path)
    for rule in _IMPORT_RULES:
        if ruff.run(before, "check", f"--select={rule}", "--no-fix") is not None:
            code = ruff.run(code, "check", f"--select={rule}", "--fix") or code
    if "--isolated" not in ruff.options and ruff.run(before, "check", "--no-fix") is not None:
        code = ruff.run(code, "check", "--fix", "--no-unsafe-fixes", "--exit-zero") or code
    if ruff.run(before, *_FORMAT) == before:
        code = ruff.run(code, *_FORMAT) or code
    else:
        code = _break_long_lines(ruff, document, before, code, workspace.conventions.width)
    return document.save(cst.parse_module(code))


def _ruff_for(workspace: Workspace, path: str) -> _Ruff:
    name = f"--stdin-filename={workspace.project.root / path}"
    is_configured = any(
        workspace.exists(str(directory / "ruff.toml"))
        or workspace.exists(str(directory / ".ruff.toml"))
        or b"[tool.ruff" in workspace.content(str(directory / "pyproject.toml"))
        for directory in PurePosixPath(path).parents
    )
    # Settings may be for another version of ruff.
    if is_configured and (configured := _Ruff((name,))).run("", *_FORMAT) is not None:
        return configured
    return _Ruff((name, "--isolated", f"--line-length={min(workspace.conventions.width, 320)}"))


def _break_long_lines(ruff: _Ruff, document: Document, before: str, code: str, width: int) -> str:
    """For a file in a style of its own: only the statements with a new line that is too long are laid out."""
    lines = code.split("\n")
    changes = SequenceMatcher(None, before.split("\n"), lines, autojunk=False).get_opcodes()
    new = [number for tag, _, _, start, end in changes if tag != "equal" for number in range(start, end)]
    indent = document.module.default_indent
    style = [
        "format.quote-style='single'" if document.quote == "'" else "format.quote-style='preserve'",
        "format.indent-style='tab'" if indent == "\t" else f"indent-width={len(indent)}",
    ]
    settings = [f"--config={each}" for each in style]
    for number in reversed(new):  # From the end, so that the numbers of the others hold.
        if len(lines[number].expandtabs(4)) > width:
            code = ruff.run(code, *_FORMAT, *settings, f"--range={number + 1}-{number + 2}") or code
    return code
