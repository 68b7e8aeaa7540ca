"""Keeps the editor's diagnostics in step with its text and with the disk."""

from __future__ import annotations

import asyncio
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from chroma_lint import __version__
from chroma_lint.editor.diagnostics import SOURCE, failure
from chroma_lint.editor.jobs import Report
from chroma_lint.editor.rehearsal import Stage
from chroma_lint.editor.revision import Revision, result_of
from chroma_lint.editor.snapshot import Buffer, EditorSnapshot
from chroma_lint.editor.watching import has_changed

_QUIET_SECONDS = 1.0
"""An analysis that takes longer shows that it is running."""
_LOOK_EVERY_SECONDS = 0.5
_IDLE_TIME_PER_LOOK = 50
"""In a large project, it rests this many times as long as a look takes."""


class Server(LanguageServer):
    def __init__(self) -> None:
        # pygls would apply an incremental change at the wrong line after a form feed.
        super().__init__(SOURCE, __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self.revision: Revision | None = None
        self.last_report = Report()
        self.checked: frozenset[str] = frozenset()
        """The files that were open for the last report."""
        self.is_shut_down = False
        self._stage = Stage()
        self._shown: dict[str, list[types.Diagnostic]] = {}

    def refresh(self) -> None:
        """Something has changed: ends what was being worked out, and starts again."""
        is_typing = self.revision is not None and not self.revision.report.done()
        if self.revision is not None:
            self.revision.discard()
        if not self.is_shut_down:
            self.revision = Revision(self._snapshot(), self._stage, is_typing=is_typing)
            self.revision.start(self._follow(self.revision))

    def tell(self, message: str, kind: types.MessageType) -> None:
        self.window_show_message(types.ShowMessageParams(kind, f"{SOURCE}: {message}"))

    def _snapshot(self) -> EditorSnapshot:
        workspace = self.workspace
        buffers = (Buffer(each.uri, each.version, each.source) for each in workspace.text_documents.values())
        folders = [folder.uri for folder in workspace.folders.values()] or filter(None, [workspace.root_uri])
        return EditorSnapshot(tuple(buffers), tuple(folders), workspace.position_encoding or "utf-16")

    async def _follow(self, revision: Revision) -> None:
        if await result_of(revision.report, _QUIET_SECONDS) is None:
            with self._shown_as_busy():
                await revision.report
        report = await revision.report
        self._publish(report, revision.snapshot)
        cost = 0.0
        while True:
            await asyncio.sleep(max(_LOOK_EVERY_SECONDS, cost * _IDLE_TIME_PER_LOOK))
            start = time.process_time()
            if await asyncio.to_thread(has_changed, report.watched):
                return self.refresh()
            cost = time.process_time() - start

    def _publish(self, report: Report, snapshot: EditorSnapshot) -> None:
        open_files = snapshot.open_files
        failures = [failure(open_files[file].uri, why) for file, why in report.problems.items() if file in open_files]
        current: dict[str, list[types.Diagnostic]] = {}
        for notice in (*failures, *report.notices):
            current.setdefault(notice.uri, []).append(notice.diagnostic)
        versions = {buffer.uri: buffer.version for buffer in snapshot.buffers}
        for uri in {**self._shown, **current, **versions}:
            if uri in versions or current.get(uri) != self._shown.get(uri):
                diagnostics = types.PublishDiagnosticsParams(uri, current.get(uri, []), versions.get(uri))
                self.text_document_publish_diagnostics(diagnostics)
        for problem in set(report.problems.values()).difference(self.last_report.problems.values()):
            self.tell(problem, types.MessageType.Error)
        self._shown, self.last_report, self.checked = current, report, frozenset(versions)

    @contextmanager
    def _shown_as_busy(self) -> Iterator[None]:
        window = self.client_capabilities.window
        if window is None or not window.work_done_progress:
            yield
            return
        token = str(uuid.uuid4())
        self.window_work_done_progress_create(types.WorkDoneProgressCreateParams(token))
        self.progress(types.ProgressParams(token, types.WorkDoneProgressBegin(SOURCE, message="checking")))
        try:
            yield
        finally:
            self.progress(types.ProgressParams(token, types.WorkDoneProgressEnd()))
