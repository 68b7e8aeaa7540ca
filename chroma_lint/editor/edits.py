"""Changes to files as an editor applies them: a proved fix, or a `noqa`."""

from __future__ import annotations

import io
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from lsprotocol import types

from chroma_lint.editor.diagnostics import FindingKey
from chroma_lint.editor.snapshot import EditorSnapshot, as_saved, as_shown, saved_bytes
from chroma_lint.project.tree import SOURCE_SUFFIXES
from chroma_lint.report.noqa import noqa_at
from chroma_lint.report.sources import JavaScriptFile, PythonFile


@dataclass(frozen=True)
class FileChanges:
    changes: tuple[types.TextDocumentEdit | types.CreateFile, ...] = ()
    notes: tuple[str, ...] = ()
    """What is left for the user to do, or why there are no changes."""


def changes_for(
    contents: Mapping[Path, str], snapshot: EditorSnapshot
) -> tuple[types.TextDocumentEdit | types.CreateFile, ...]:
    """Each names the version that it was made for, so an editor refuses it after further typing."""
    changes: list[types.TextDocumentEdit | types.CreateFile] = []
    for file, after in sorted(contents.items()):
        uri, buffer, before = snapshot.uri_of(file), snapshot.open_files.get(file), _text_of(file, snapshot)
        if before is None:
            changes.append(types.CreateFile(uri))
        document = types.OptionalVersionedTextDocumentIdentifier(uri=uri, version=buffer.version if buffer else None)
        changes.append(types.TextDocumentEdit(document, _differences(before or "", after, snapshot)))
    return tuple(changes)


def noqa_for(finding: FindingKey, snapshot: EditorSnapshot) -> FileChanges:
    """Without changes where no comment fits, as in a JavaScript template that goes on in the next line."""
    path, code, file = finding.place.path, finding.code, finding.root / finding.place.path
    text = _text_of(file, snapshot)
    if text is None or not path.endswith(SOURCE_SUFFIXES) or code == "CHR902":
        return FileChanges()
    kind = PythonFile if path.endswith(".py") else JavaScriptFile
    source, lines = kind(as_saved(path, text), path), _lines(text)
    noqa = noqa_at(source, finding.place.line)
    number = noqa.place.line if noqa else source.joined_lines(finding.place.line)[-1]
    if number > len(lines):
        return FileChanges()
    line = lines[number - 1]
    if noqa and noqa.codes:
        end = line.index(noqa.codes[-1], noqa.place.column) + len(noqa.codes[-1])
        lines[number - 1] = f"{line[:end]}, {code}{line[end:]}"
    else:
        ending = line[len(line.rstrip("\r\n")) :]
        lines[number - 1] = f"{line.rstrip()}  {source.comment_mark} noqa: {code}{ending}"
    edited = kind(as_saved(path, "".join(lines)), path)
    added = noqa_at(edited, finding.place.line)
    if added is None or not added.silences(code) or not edited.is_comment(added.place.line, added.place.column):
        return FileChanges()
    return FileChanges(changes_for({file: "".join(lines)}, snapshot))


def _text_of(file: Path, snapshot: EditorSnapshot) -> str | None:
    if file in snapshot.open_files:
        return snapshot.open_files[file].text.removeprefix("\ufeff")
    data = saved_bytes(file)
    return None if data is None else as_shown(file.name, data)


def _differences(before: str, after: str, snapshot: EditorSnapshot) -> list[types.TextEdit]:
    old, new = _lines(before), _lines(after)

    def start_of(index: int) -> types.Position:
        is_past_last_newline = old and index == len(old) and not before.endswith(("\r", "\n"))
        return snapshot.position(index, old[-1]) if is_past_last_newline else types.Position(index, 0)

    return [
        types.TextEdit(types.Range(start_of(start), start_of(end)), "".join(new[new_start:new_end]))
        for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    ]


def _lines(text: str) -> list[str]:
    """As the protocol counts them: `splitlines` also breaks at a form feed."""
    return io.StringIO(text, newline="").readlines()
