"""Each test's own writes and deletions, which may go through a client that an import or another test built."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from chroma_lint.chroma.events import Connection, Target
from chroma_lint.engine.values import Cause
from chroma_lint.results import HARMFUL, Access, Place, Trace
from chroma_lint.system.process import Process

HARMLESS_STORES = frozenset({"mock", "memory", "temp"})
_DATA = "(_?(texts?|documents?|docs?|nodes?|vectors?|embeddings?|collection|index|ref_doc|batch|many|all))?"
_THROUGH_A_LIBRARY: tuple[tuple[Access, re.Pattern[str]], ...] = (
    ("deletes", re.compile(f"a?(delete|reset|clear|drop|remove|wipe|purge|rebuild){_DATA}", re.I)),
    (
        "writes",
        re.compile(f"a?((add|upsert|update|insert|write|ingest|(re)?index){_DATA}|from_?(texts|documents))", re.I),
    ),
)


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
    is_unmodelled: bool = False
    """Likewise."""


def note_change(
    process: Process, connection: Connection, access: Access, call: str, creates: str | None = None
) -> None:
    """`creates` is the name of the collection, if the call only makes sure that it exists."""
    if access in HARMFUL and any(target.store.kind != "mock" for target in connection.targets):
        it = process.it
        trace, doubt = it.trace(f"calls {call}()"), it.doubt or connection.doubt
        common = f"creating the collection {creates}" if creates else _importing(process)
        process.events.append(Change(connection.site, connection.targets, access, it.entry.name, trace, doubt, common))


def note_unmodelled_call(process: Process, connection: Connection, method: str) -> None:
    """Code that has no model can act on the store, and may do anything there. Its name is a hint for the reader."""
    it = process.it
    doubt = connection.doubt or Cause(f"{method}() has no model", it.place())
    for access in (access for access, pattern in _THROUGH_A_LIBRARY if pattern.fullmatch(method)):
        note_change(process, replace(connection, doubt=doubt), access, method)
    if any(target.store.kind not in HARMLESS_STORES for target in connection.targets):
        trace, common = it.trace(f"calls {method}(), which has no model"), _importing(process)
        change = Change(connection.site, connection.targets, "connects", it.entry.name, trace, doubt, common)
        process.events.append(replace(change, is_unmodelled=True))


def _importing(process: Process) -> str:
    frames = list(process.it.frames())
    body = next((frame for frame in frames if frame.function is None), None)
    if body is None or body.module.name == "__main__":
        return ""
    is_test_file = body is frames[-1] and process.is_test_code(body.module.path)
    is_child_process = process.it.entry.is_test and (body.caller is None or body.caller.caller is None)
    return "" if is_test_file or is_child_process else f"importing {body.module.path}"
