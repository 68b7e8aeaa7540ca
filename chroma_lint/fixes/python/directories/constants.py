"""The conftest assigns a temp directory to a constant of the project."""

from __future__ import annotations

import posixpath
import sys
from collections.abc import Iterator

import libcst as cst

from chroma_lint.fixes import top_level
from chroma_lint.fixes.document import Document, nodes_in
from chroma_lint.fixes.edits import Edit, Import, Redirect
from chroma_lint.fixes.python.directories.leaks import literal_of, set_up_for
from chroma_lint.fixes.workspace import Workspace
from chroma_lint.results import Finding, Leak


def override_constant(workspace: Workspace, finding: Finding, leak: Leak) -> list[Edit]:
    """The directory is a constant in a module that the conftest can import without any effect."""
    found, set_up = literal_of(workspace, leak), set_up_for(finding, leak)
    if found is None or leak.test is None or posixpath.basename(set_up) != "conftest.py":
        return []
    document, literal = found
    assignment = document.parents[literal]
    if not isinstance(assignment, (cst.Assign, cst.AnnAssign)) or list(document.around(assignment))[1:-1]:
        return []
    target = assignment.targets[0].target if isinstance(assignment, cst.Assign) else assignment.target
    root, files = _module_and_packages(workspace, document.path)
    module = document.path[len(root) :].strip("/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    conftest, test = workspace.document(set_up), leak.test.place.path
    is_importable = root in (posixpath.dirname(set_up), "", "src") or root != posixpath.dirname(test)
    if (
        not isinstance(target, cst.Name)
        or not is_importable
        or module not in _imported_modules(workspace, leak)
        or any(b"sys.path" in workspace.content(path) for path in (set_up, test))
        or (conftest.count(module.partition(".")[0]) and not top_level.imports(conftest.module.body, module))
        or not all(_is_inert(workspace.document(path)) for path in files)
    ):
        return []
    return [Import(set_up, "tempfile"), Redirect(set_up, leak.destination.store, target.value, module)]


def _module_and_packages(workspace: Workspace, path: str) -> tuple[str, list[str]]:
    """The directory from which a file is imported, and the files that this runs."""
    files, root = [path], posixpath.dirname(path)
    while root and workspace.exists(f"{root}/__init__.py"):
        files.append(f"{root}/__init__.py")
        root = posixpath.dirname(root)
    return root, files


def _imported_modules(workspace: Workspace, leak: Leak) -> Iterator[str]:
    """By the names that the files on the way use. A relative import shows nothing about those."""
    for path in {step.place.path for step in leak.trace if step.place.path.endswith(".py")}:
        document = workspace.document(path)
        for node in nodes_in(document.module):
            if isinstance(node, cst.Import):
                yield from (alias.evaluated_name for alias in node.names)
            elif isinstance(node, cst.ImportFrom) and node.module and not node.relative:
                yield (module := document.code(node.module))
                aliases = () if isinstance(node.names, cst.ImportStar) else node.names
                yield from (f"{module}.{alias.evaluated_name}" for alias in aliases)


def _is_inert(document: Document) -> bool:
    """Whether an earlier import changes nothing: it needs no other module of the project, and reads no variable."""
    lines = (node for node in nodes_in(document.module) if isinstance(node, cst.SimpleStatementLine))
    imported = {package for line in lines for package in top_level.packages(line)}
    return imported <= sys.stdlib_module_names - {"os", "sys"} and not document.count("open")
