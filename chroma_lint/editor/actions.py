"""Code actions: the proved fix for a finding, and a `noqa`."""

from __future__ import annotations

import asyncio
from pathlib import Path

from lsprotocol import types

from chroma_lint.editor.diagnostics import FindingKey, Notice
from chroma_lint.editor.edits import FileChanges, noqa_for
from chroma_lint.editor.publishing import Server
from chroma_lint.editor.revision import Revision, result_of
from chroma_lint.results import Place

SHOW_NOTES = "chroma-lint.showNotes"

_PROOF_SECONDS = 3.0
"""After this, an editor that can ask again is offered the fix, and waits for its proof only if it is chosen."""


async def actions_for(server: Server, revision: Revision, notices: list[Notice]) -> list[types.CodeAction]:
    findings = {notice.finding: notice.diagnostic for notice in notices if notice.finding}
    if not findings:
        return []
    documents = server.client_capabilities.text_document
    support = (documents and documents.code_action) or types.CodeActionClientCapabilities()
    can_ask_again = support.resolve_support is not None and "edit" in support.resolve_support.properties
    await asyncio.wait(map(revision.fix, findings), timeout=_PROOF_SECONDS if can_ask_again else None)
    if revision is not server.revision:
        return []
    actions = []
    for finding, diagnostic in findings.items():
        fix = _action(f"Fix {finding.code} at {finding.place}", diagnostic)
        fix.is_preferred = True
        if not revision.fix(finding).done():
            fix.data = [str(finding.root), finding.code, finding.place, finding.subject]
            actions.append(fix)
        elif _fill(server, fix, proved := revision.fix(finding).result()):
            actions.append(fix)
        elif proved.notes and support.disabled_support:
            fix.disabled = types.CodeActionDisabled("; ".join(proved.notes))
            actions.append(fix)
        noqa = _action(f"Silence {finding.code} with a noqa comment at {finding.place}", diagnostic)
        if _fill(server, noqa, noqa_for(finding, revision.snapshot)):
            actions.append(noqa)
    return actions


async def resolve(server: Server, action: types.CodeAction) -> types.CodeAction:
    if action.edit is None and action.data and server.revision is not None:
        root, code, place, subject = action.data
        proved = (
            await result_of(server.revision.fix(FindingKey(Path(root), code, Place(*place), subject)), None)
            or FileChanges()
        )
        if not _fill(server, action, proved):
            reason = "; ".join(proved.notes) or "it has no fix, or the code has changed meanwhile"
            server.tell(f"{code} was not fixed: {reason}", types.MessageType.Warning)
    return action


def _action(title: str, diagnostic: types.Diagnostic) -> types.CodeAction:
    return types.CodeAction(title, types.CodeActionKind.QuickFix, [diagnostic])


def _fill(server: Server, action: types.CodeAction, fix: FileChanges) -> bool:
    """Whether there is an edit."""
    edits = [change for change in fix.changes if isinstance(change, types.TextDocumentEdit)]
    if not edits:
        return False
    creates_files = len(edits) < len(fix.changes)
    workspace = server.client_capabilities.workspace
    if creates_files or (workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes):
        action.edit = types.WorkspaceEdit(document_changes=fix.changes)
    else:
        plain = {
            each.text_document.uri: [edit for edit in each.edits if isinstance(edit, types.TextEdit)] for each in edits
        }
        action.edit = types.WorkspaceEdit(plain)
    if fix.notes:
        action.command = types.Command("Show what is left to do", SHOW_NOTES, arguments=[" ".join(fix.notes)])
    return True
