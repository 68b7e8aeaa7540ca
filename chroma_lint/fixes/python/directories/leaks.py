"""What every cure for a directory asks about a leak."""

from __future__ import annotations

from collections.abc import Callable

import libcst as cst

from chroma_lint.fixes.document import Document
from chroma_lint.fixes.edits import Edit, Proposal
from chroma_lint.fixes.python.calls import called_name
from chroma_lint.fixes.workspace import Workspace
from chroma_lint.results import Finding, Leak
from chroma_lint.rules.leaks import is_spelling_of

LeakCure = Callable[[Workspace, Finding, Leak], list[Edit]]


def for_each_leak(cure: LeakCure) -> Callable[[Workspace, Finding], Proposal]:
    def propose(workspace: Workspace, finding: Finding) -> Proposal:
        if workspace.project.settings.require_namespace:
            return Proposal(())
        leaks = (leak for leak in finding.leaks if leak.destination.kind == "directory" and set_up_for(finding, leak))
        cured = {leak: edits for leak in leaks if (edits := cure(workspace, finding, leak))}
        return Proposal(tuple(edit for edits in cured.values() for edit in edits), tuple(cured))

    return propose


def set_up_for(finding: Finding, leak: Leak) -> str:
    """The file that sets the leak's test up, if a fix may edit that."""
    test = leak.test.place.path if leak.test else ""
    path = next((start.set_up or "" for start in finding.starts if test in start.tests), "")
    return path if path.endswith(".py") and leak.test and (path != test or leak.test.is_tests) else ""


def is_shared(workspace: Workspace, leak: Leak) -> bool:
    """Whether the tests also get to the directory by another way, and may expect to meet their data there."""

    def written_in(each: Leak) -> tuple[str, int]:
        spot = each.store_source or each.site
        return spot.place.path, 0 if spot.is_tests else spot.place.line

    same = [each for each in workspace.leaks if each.destination.store == leak.destination.store]
    others = (each for each in same if written_in(each) != written_in(leak) or each.site != leak.site)
    if leak.store_source and leak.store_source.is_tests:
        others = (each for each in same if not (each.store_source or each.site).is_tests)
    return any(others)


def literal_of(workspace: Workspace, leak: Leak) -> tuple[Document, cst.SimpleString] | None:
    """The string that names the store's own directory. One that names a directory above it moves other data too."""
    source = leak.store_source
    if source is None or not source.place.path.endswith(".py"):
        return None
    document = workspace.document(source.place.path)
    for literal in sorted(document.nodes_on(source.place.line, cst.SimpleString), key=document.parsed.place):
        value = literal.evaluated_value
        is_whole = not isinstance(document.parents[literal], (cst.ConcatenatedString, cst.FormattedStringExpression))
        if isinstance(value, str) and value and is_whole and is_spelling_of(value, leak.destination.store):
            return document, literal
    return None


def whole_path(document: Document, literal: cst.SimpleString) -> cst.BaseExpression:
    """The `/` or the `join()` that the string ends, or else the string."""
    parent, call = document.parents[literal], call_taking(document, literal)
    if isinstance(parent, cst.BinaryOperation) and isinstance(parent.operator, cst.Divide) and parent.right is literal:
        return parent
    return call if call and called_name(call) == "join" and call.args[1:] else literal


def call_taking(document: Document, node: cst.CSTNode) -> cst.Call | None:
    call = document.parents.get(argument) if isinstance(argument := document.parents[node], cst.Arg) else None
    return call if isinstance(call, cst.Call) else None
