"""A Python file under edit. Lines that an edit doesn't touch keep their bytes."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from typing import TypeVar

import libcst as cst

from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.syntax import depth
from chroma_lint.python.syntax.code_view import code_view
from chroma_lint.python.syntax.concrete import REJECTED, Parsed, parse
from chroma_lint.python.syntax.text import decode, encoding_of

Node = TypeVar("Node", bound=cst.CSTNode)


class NoFix(Exception):
    """Why no edit is safe, as a clause that the user reads."""


@dataclass(frozen=True)
class Document:
    path: str
    data: bytes
    parsed: Parsed
    lines: list[str]
    quote: str
    new_names: dict[str, str] = field(default_factory=dict)
    """Those that edits have reserved, by what each is for."""

    @property
    def module(self) -> cst.Module:
        return self.parsed.module

    @property
    def is_annotated(self) -> bool:
        return any(isinstance(node, cst.FunctionDef) and node.returns for node in self.parsed.starts)

    def code(self, node: cst.CSTNode) -> str:
        return self.module.code_for_node(node)

    def string(self, value: str) -> str:
        return f"{self.quote}{value}{self.quote}"

    def expression(self, code: str, **parts: cst.BaseExpression) -> cst.BaseExpression:
        """Parses code written with double quotes. Each name among `parts` stands for that piece of the file."""

        class Filler(cst.CSTTransformer):
            def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.BaseExpression:
                return parts.get(updated_node.value, updated_node)

        filled = cst.parse_expression(code.replace('"', self.quote)).visit(Filler())
        return cst.ensure_type(filled, cst.BaseExpression)  # type: ignore[type-abstract]

    @cached_property
    def parents(self) -> dict[cst.CSTNode, cst.CSTNode]:
        return {child: node for node in nodes_in(self.module) for child in node.children}

    def around(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        """From the node's parent outwards."""
        while node in self.parents:
            node = self.parents[node]
            yield node

    def function_around(self, node: cst.CSTNode) -> cst.FunctionDef | None:
        """The innermost function whose body holds the node."""
        around = list(self.around(node))
        return next((each for each in around if isinstance(each, cst.FunctionDef) and each.body in around), None)

    def nodes_on(self, line: int, kind: type[Node]) -> list[Node]:
        return [node for node in self.parsed.starts if isinstance(node, kind) and self.parsed.line(node) == line]

    def count(self, name: str) -> int:
        """How often the code has that name."""
        return sum(isinstance(node, cst.Name) and node.value == name for node in self.parents)

    def statements(self, code: str) -> list[cst.SimpleStatementLine | cst.BaseCompoundStatement]:
        """Parses code written with four spaces and double quotes, in this file's style."""
        if "'" not in code:
            code = '"""'.join(part.replace('"', self.quote) for part in code.split('"""'))
        parsed = cst.parse_module(code.replace("    ", self.module.default_indent))
        first, *rest = parsed.body
        return [first.with_changes(leading_lines=parsed.header), *rest]

    def save(self, edited: cst.Module) -> bytes:
        """libcst's own output would change line endings and some white space, so only the difference is applied."""
        encoding = encoding_of(self.data)
        text = self.data.decode(encoding)
        saved = io.StringIO(text, newline="").readlines()
        before, after = _lines(self.module.code), _lines(edited.code)
        if text.encode(encoding) != self.data or (saved and len(saved) != len(before)):
            raise NoFix(f"{self.path} can't be rewritten without changing lines that the fix doesn't concern")
        endings = Counter(line[len(line.rstrip("\r\n")) :] for line in saved if line.endswith(("\r", "\n")))
        newline = max(endings, key=endings.__getitem__, default="\n")
        lacks_newline = bool(saved) and not text.endswith(("\r", "\n"))
        if lacks_newline:
            saved[-1] += newline
        result: list[str] = []
        for tag, start, end, new_start, new_end in SequenceMatcher(None, before[: len(saved)], after).get_opcodes():
            result += saved[start:end] if tag == "equal" else [line + newline for line in after[new_start:new_end]]
        return "".join(result).removesuffix(newline if lacks_newline else "").encode(encoding)


def open_document(path: str, data: bytes) -> Document:
    try:
        text = decode(data)
        code = code_view(text)
        depth.check_chains(code)
        depth.check_nesting(code)
        lines = text.split("\n")
        parsed = parse(text, range(1, len(lines) + 1))
    except Unreadable as error:
        raise NoFix(f"{path} can't be edited: {error.reason}") from None
    except REJECTED:
        raise NoFix(f"{path} has syntax that libcst can't rewrite") from None
    quotes = Counter(node.quote for node in parsed.starts if isinstance(node, cst.SimpleString))
    return Document(path, data, parsed, lines, "'" if quotes["'"] > quotes['"'] else '"')


def nodes_in(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """The node and all inside it, in the order of the source."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def _lines(code: str) -> list[str]:
    return code.removesuffix("\n").split("\n")
