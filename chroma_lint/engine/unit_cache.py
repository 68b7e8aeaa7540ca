"""Keeps what has been lowered of a file as JSON values, so that the next run need not parse it.

A record holds the outline and the bodies that were needed so far. Any other body comes from the source. It is up to
the caller to key a record by the file's content and the program's version, and to check that it wrote the record.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from chroma_lint.engine import ir, ir_codec
from chroma_lint.engine.source import Definition, Facts, Handling, Import, Unit
from chroma_lint.project.unreadable import Unreadable

UnitRecord = dict[str, Any]

# The module's body has this address, and the body of its third function has "m.2".
_MODULE = "m"
# Words and names hold no line feed.
_SEPARATOR = "\n"
_NO_WORDS = frozenset[str]()


def restore(record: UnitRecord | None, read_source: Callable[[], Unit]) -> tuple[Unit, Callable[[], UnitRecord | None]]:
    """The unit, and a function that gives a record to store, or None while the stored one is still complete.

    `read_source` is called at most once, and only for what the record lacks. Its `Unreadable` passes through.
    """
    cached = _CachedUnit(record, read_source)
    return Unit(cached.outline, cached.body(_MODULE)), cached.snapshot


class _CachedUnit:
    def __init__(self, record: UnitRecord | None, read_source: Callable[[], Unit]) -> None:
        self._read_source = read_source
        self._fresh: dict[str, ir.Body] = {}
        self._bodies: dict[str, str] = {}
        """Each is JSON text: compact in memory, and not parsed unless it runs."""
        self._changed = False
        if record is not None:
            with suppress(TypeError, ValueError, LookupError, AttributeError):
                self.outline = tuple([_definition(*row) for row in record["outline"]])
                self._bodies = dict(record["bodies"])
                return
        unit = read_source()
        self.outline = unit.outline
        self._fresh[_MODULE] = unit.body
        self._changed = True

    def body(self, address: str) -> ir.Body:
        return ir.Body(partial(self._statements, address))

    def snapshot(self) -> UnitRecord | None:
        if not self._changed:
            return None
        self._changed = False
        return {"outline": [_row(definition) for definition in self.outline], "bodies": dict(self._bodies)}

    def _statements(self, address: str) -> ir.Statements:
        def body_at(position: int) -> ir.Body:
            return self.body(f"{address}.{position}")

        if address in self._bodies:
            with suppress(TypeError, ValueError):
                return ir_codec.decode(json.loads(self._bodies[address]), body_at)
        try:
            # Fresh code is decoded too, so a run sees the same tree with and without a record.
            encoded = self._lower(address)
            statements = ir_codec.decode(encoded, body_at)
        except RecursionError:
            raise Unreadable("it is nested too deeply to analyse") from None
        with suppress(RecursionError):  # `json` has a limit of its own; such a body is lowered on every run
            self._bodies[address] = json.dumps(encoded, separators=(",", ":"), check_circular=False)
            self._changed = True
        return statements

    def _lower(self, address: str) -> ir_codec.Encoded:
        if address not in self._fresh:
            if address == _MODULE:
                self._fresh[address] = self._read_source().body
            else:
                self._lower(address.rpartition(".")[0])
        encoded, inner = ir_codec.encode(self._fresh[address].statements())
        self._fresh.update({f"{address}.{position}": body for position, body in enumerate(inner)})
        return encoded


def _row(definition: Definition) -> list[Any]:
    place = (definition.kind, definition.first_line, definition.last_line)
    handled = [
        (name, use, None if asked is None else _joined(asked)) for name, use, asked in definition.facts.parameters
    ]
    fields = {**definition.facts._asdict(), "parameters": handled}.values()
    facts = [_joined(each) if isinstance(each, frozenset) else each for each in fields]
    return [*place, list(definition.defines), _joined(definition.mentions), definition.owner, facts]


def _definition(
    kind: Any, first_line: int, last_line: int, defines: list[str], mentions: str, owner: str | None, row: list[Any]
) -> Definition:
    fields: list[Any] = [_split(each) if isinstance(each, str) else each for each in row]
    facts = Facts(*fields)
    imports = tuple([Import(*each) for each in facts.imports])
    handled: list[Any] = list(facts.parameters)
    parameters = tuple([Handling(name, use, None if asked is None else _split(asked)) for name, use, asked in handled])
    facts = facts._replace(imports=imports, parameters=parameters)
    return Definition(kind, first_line, last_line, tuple(defines), _split(mentions), owner, facts)


def _joined(words: frozenset[str]) -> str:
    """Each word has a separator after it, since the empty name stands for any."""
    return "".join(f"{word}{_SEPARATOR}" for word in sorted(words))


def _split(text: str) -> frozenset[str]:
    return frozenset(map(sys.intern, text[:-1].split(_SEPARATOR))) if text else _NO_WORDS
