"""Each test's own writes and deletions, which may go through a client that an import or another test built."""

from __future__ import annotations

from dataclasses import dataclass

from chroma_lint.chroma.events import Connection, Target
from chroma_lint.engine.values import Cause
from chroma_lint.results import HARMFUL, Access, Place, Trace
from chroma_lint.system.process import Process


@dataclass(frozen=True)
class Change:
    site: Place
    targets: tuple[Target, ...]
    access: Access
    entry: str
    trace: Trace
    """It ends at the call that changes the data."""
    doubt: Cause | None
    common: str
    """As in `Visit`."""


def note_change(
    process: Process, connection: Connection, access: Access, call: str, creates: str | None = None
) -> None:
    """`creates` is the name of the collection, if the call only makes sure that it exists."""
    if access in HARMFUL and any(target.store.kind != "mock" for target in connection.targets):
        it = process.it
        trace, doubt = it.trace(f"calls {call}()"), it.doubt or connection.doubt
        common = f"creating the collection {creates}" if creates else _importing(process)
        process.events.append(Change(connection.site, connection.targets, access, it.entry, trace, doubt, common))


def _importing(process: Process) -> str:
    frames = list(process.it.frames())
    body = next((frame for frame in frames if frame.function is None), None)
    if body is None or body.module.name == "__main__":
        return ""
    is_test_file = body is frames[-1] and process.is_test_code(body.module.path)
    is_child_process = process.it.in_test and (body.caller is None or body.caller.caller is None)
    return "" if is_test_file or is_child_process else f"importing {body.module.path}"
