"""The messages that the server answers."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from lsprotocol import types

from chroma_lint.editor.actions import SHOW_NOTES, actions_for, resolve
from chroma_lint.editor.jobs import Report
from chroma_lint.editor.publishing import Server
from chroma_lint.editor.revision import result_of

_CHANGES = (
    types.INITIALIZED,
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_SAVE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS,
)
_WAIT_SECONDS = 10.0
"""Editors show no server's hover or actions until all have answered."""


def serve() -> int:
    """Speaks on standard input and output until the editor says `exit`, or goes."""
    protocol_output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a library prints must not pass for a message.
    # A job starts with the working directory on its import path, where the project's yaml.py would hide the library.
    os.chdir(Path.cwd().anchor)
    server = Server()
    for method in _CHANGES:
        server.feature(method)(lambda _: server.refresh())
    server.feature(types.SHUTDOWN)(_shut_down)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    options = types.CodeActionOptions([types.CodeActionKind.QuickFix], resolve_provider=True)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, options)(_code_actions)
    server.feature(types.CODE_ACTION_RESOLVE)(_resolve)
    server.command(SHOW_NOTES)(_show_notes)
    server.start_io(stdout=protocol_output)
    return 0 if server.is_shut_down else 1


def _shut_down(ls: Server, _: None) -> None:
    ls.is_shut_down = True
    ls.refresh()


async def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    uri, revision = params.text_document.uri, ls.revision
    if revision is None or (report := await result_of(revision.report, _patience(ls, uri))) is None:
        return None
    if not any(site.is_at(uri, params.position) for site in report.hovers):
        return None
    fuller = await result_of(revision.report_of_all_worlds(), _WAIT_SECONDS) or Report()
    site = [site for site in (*report.hovers, *fuller.hovers) if site.is_at(uri, params.position)][-1]
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, site.markdown), site.range)


async def _code_actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri, revision, kinds = params.text_document.uri, ls.revision, params.context.only
    if kinds and types.CodeActionKind.QuickFix not in kinds:
        return []
    if revision is None or (report := await result_of(revision.report, _patience(ls, uri))) is None:
        return []
    lines = range(params.range.start.line, params.range.end.line + 1)
    notices = [each for each in report.notices if each.uri == uri and each.diagnostic.range.start.line in lines]
    return await actions_for(ls, revision, notices)


async def _resolve(ls: Server, action: types.CodeAction) -> types.CodeAction:
    return await resolve(ls, action)


def _show_notes(ls: Server, notes: str) -> None:
    ls.tell(notes, types.MessageType.Info)


def _patience(server: Server, uri: str) -> float:
    """A file that had neither a client nor a finding doesn't wait for an analysis."""
    last = server.last_report
    was_of_interest = any(hover.uri == uri for hover in last.hovers) or any(each.uri == uri for each in last.notices)
    return _WAIT_SECONDS if was_of_interest or uri not in server.checked else 0
