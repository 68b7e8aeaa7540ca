"""Turns edits into the new contents of files."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Sequence
from typing import TypeVar

import libcst as cst

from chroma_lint.fixes import top_level
from chroma_lint.fixes.document import Document, NoFix, nodes_in
from chroma_lint.fixes.edits import CreateDatabase, Define, Edit, Import, Redirect, Replace, SetVariable, Splice, Write
from chroma_lint.fixes.formatting import tidy
from chroma_lint.fixes.workspace import Workspace

Kind = TypeVar("Kind")
_PURPOSE = "Keep the tests away from production's Chroma data."


def render(workspace: Workspace, edits: Iterable[Edit]) -> dict[str, bytes]:
    by_path: dict[str, list[Edit]] = {}
    for edit in dict.fromkeys(edits):
        by_path.setdefault(edit.path, []).append(edit)
    return {path: _render_file(workspace, path, group) for path, group in by_path.items()}


def _render_file(workspace: Workspace, path: str, edits: Sequence[Edit]) -> bytes:
    if path in workspace.project.links:
        raise NoFix(f"the edit belongs in {path}, which is a symbolic link")
    if isinstance(edits[0], Write):
        data = edits[0].data
    elif isinstance(edits[0], Splice):
        data = _splice(workspace.content(path), _only(Splice, edits))
    else:
        data = _edit_python(workspace.document(path), edits, workspace.conventions.own_packages)
    return tidy(workspace, path, data) if path.endswith(".py") else data


def _only(kind: type[Kind], edits: Sequence[Edit]) -> list[Kind]:
    return [edit for edit in edits if isinstance(edit, kind)]


def _splice(data: bytes, splices: list[Splice]) -> bytes:
    text = data.removeprefix(codecs.BOM_UTF8)
    mark, newline = data[: len(data) - len(text)], "\r\n" if b"\r\n" in text else "\n"
    for splice in sorted(splices, key=lambda splice: splice.start)[::-1]:
        new = splice.text.replace("\r\n", "\n").replace("\n", newline)
        text = text[: splice.start] + new.encode(errors="surrogateescape") + text[splice.end :]
    return mark + text


def _edit_python(document: Document, edits: Sequence[Edit], own: frozenset[str]) -> bytes:
    replacements = {edit.old: edit.new for edit in _only(Replace, edits)}

    class Replacer(cst.CSTTransformer):
        def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> cst.CSTNodeT:
            return replacements.get(original_node, updated_node)  # type: ignore[return-value]

    is_new = not document.data.strip()
    body = document.statements(f'"""{_PURPOSE}"""') if is_new else list(document.module.visit(Replacer()).body)
    body = _with_databases(document, body, _only(CreateDatabase, edits), own)
    body = _with_settings(document, body, edits, own, comment="" if is_new else f"# {_PURPOSE}\n")
    for edit in _only(Define, edits):
        body = top_level.insert(body, top_level.end_of_imports(body), document.statements(edit.code), gap=1)
    for module in sorted({edit.module for edit in _only(Import, edits)}):
        _refuse_if_shadowed(document, module, _only(Replace, edits))
        body = top_level.with_import(module, body, before=_first_use(body, module))
    header = () if is_new else document.module.header
    return document.save(document.module.with_changes(header=header, body=body, has_trailing_newline=True))


def _first_use(body: list[top_level.Statement], module: str) -> int:
    def is_use(node: cst.CSTNode) -> bool:
        return isinstance(node, cst.Attribute) and isinstance(node.value, cst.Name) and node.value.value == module

    uses = (at for at, each in enumerate(body) if not top_level.packages(each) and any(map(is_use, nodes_in(each))))
    return next(uses, len(body))


def _refuse_if_shadowed(document: Document, module: str, edits: Sequence[Replace]) -> None:
    """A name that a function binds is its own, even on the lines above."""
    for node, parent in document.parents.items():
        if isinstance(node, cst.Name) and node.value == module:
            is_bound = isinstance(parent, (cst.Param, cst.AssignTarget, cst.AsName, cst.For))
            function = document.function_around(node) if isinstance(parent, cst.ImportAlias) else None
            inside = (edit.old for edit in edits if function and function in document.around(edit.old))
            if is_bound or any(document.parsed.line(old) < document.parsed.line(node) for old in inside):
                raise NoFix(f"the edit needs the module {module}, and {document.path} binds that name in another way")


def _with_settings(
    document: Document, body: list[top_level.Statement], edits: Sequence[Edit], own: frozenset[str], comment: str
) -> list[top_level.Statement]:
    early = [f'os.environ["{edit.name}"] = "{edit.value}"' for edit in _only(SetVariable, edits)]
    late, redirects = list[str](), _only(Redirect, edits)
    for directory in dict.fromkeys(edit.directory for edit in redirects):
        same = [edit for edit in redirects if edit.directory == directory]
        targets = (f"{each.module}.{each.target}" if each.module else f'os.environ["{each.target}"]' for each in same)
        line = " = ".join([*targets, 'tempfile.mkdtemp(prefix="chroma-")'])
        (late if any(each.module for each in same) else early).append(line)
    if late:
        modules = sorted({edit.module for edit in redirects if edit.module})
        imports = [f"import {module}" for module in modules if not top_level.imports(body, module)]
        end = top_level.end_of_imports(body)
        body = _with_block(document, body, end, late, "" if early else comment)
        body = _with_block(document, body, end, imports, "")
    index = top_level.end_of_imports(body, lambda package: package != "" and package not in own)
    return _with_block(document, body, index, early, comment)


def _with_block(
    document: Document, body: list[top_level.Statement], index: int, lines: list[str], comment: str
) -> list[top_level.Statement]:
    if not lines:
        return body
    first, *rest = (statement for line in lines for statement in document.statements(line))
    first = first.with_changes(leading_lines=[cst.EmptyLine(comment=cst.Comment(comment.strip()))] if comment else [])
    body = top_level.insert(body, index, [first], gap=1)
    return [*body[: index + 1], *rest, *body[index + 1 :]]


def _with_databases(
    document: Document, body: list[top_level.Statement], edits: Sequence[CreateDatabase], own: frozenset[str]
) -> list[top_level.Statement]:
    """After the file has set its variables, and before it imports code that may connect."""
    index = next((at for at, statement in enumerate(body) if _ends_set_up(statement, own)), len(body))
    for edit in reversed(edits):
        lines = [] if top_level.imports(body[:index], "chromadb") else ["import chromadb", ""]
        lines.append(f"chroma_admin = {edit.admin}")
        if edit.is_on_disk:
            lines += ["# Otherwise Chroma refuses a client with other settings.", "chroma_admin.clear_system_cache()"]
        lines.append(f'chroma_admin.create_database("{edit.name}")')
        code = (
            "# Chroma never creates a database by itself. This fails if it exists already,\n"
            "# or if Chroma is unavailable, which only the tests that use it should notice.\n"
            "with contextlib.suppress(Exception):\n" + "".join(f"    {line}\n" if line else "\n" for line in lines)
        )
        follows_a_definition = index > 0 and isinstance(body[index - 1], (cst.FunctionDef, cst.ClassDef))
        body = top_level.insert(body, index, document.statements(code), gap=2 if follows_a_definition else 1)
    return body


def _ends_set_up(statement: top_level.Statement, own: frozenset[str]) -> bool:
    lines = (node for node in nodes_in(statement) if isinstance(node, cst.SimpleStatementLine))
    imported = (package for line in lines for package in top_level.packages(line))
    return isinstance(statement, (cst.FunctionDef, cst.ClassDef)) or any(each in own or not each for each in imported)
