"""Source files as reports need them: lines, comments, and the code around a place.

Nothing here gives code its meaning, so the standard tokenizer will do, and a cached run needs no libcst.
"""

from __future__ import annotations

import io
import re
import tokenize
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from chroma_lint.project.tree import Project
from chroma_lint.project.unreadable import Unreadable

if TYPE_CHECKING:
    from tree_sitter import Node, Tree

_STRING = r""""(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'"""
_TRIPLE_QUOTED = r'"""(?:\\.|[^\\])*?"""' + r"|'''(?:\\.|[^\\])*?'''"
_PYTHON_WORD = re.compile(rf"(?P<gap>\s+|\\\n|#[^\n]*)|{_TRIPLE_QUOTED}|{_STRING}|\w+|.", re.DOTALL)
_JAVASCRIPT_WORD = re.compile(rf"(?P<gap>\s+|//[^\n]*|/\*.*?\*/)|{_STRING}|`(?:\\.|[^\\`])*`|[\w$]+|\?\.|.", re.DOTALL)
_WANTS_MORE = frozenset({"", ".", "?.", "@", "new", "await", "with", "import", "from"})
_LAYOUT_TOKENS = (tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT)
_NAMED_SCOPES = ("function_declaration", "method_definition", "class_declaration")


class SourceFile:
    """A file in no language that has comments or scopes."""

    comment_mark = "#"
    _word = _PYTHON_WORD

    def __init__(self, data: bytes, path: str) -> None:
        self.path = path
        self.lines = io.StringIO(self._decode(data), newline=None).readlines()
        self.mentions_noqa = b"noqa" in data.lower()

    def line(self, number: int) -> str:
        return self.lines[number - 1].rstrip("\n") if 0 < number <= len(self.lines) else ""

    def joined_lines(self, number: int) -> range:
        """The lines that count as one for `noqa`."""
        return range(number, number + 1)

    def is_comment(self, line: int, column: int) -> bool:
        return False

    def scope(self, line: int, column: int) -> str:
        """The names of the classes and functions around a place, joined by dots."""
        return ""

    def has_test(self, names: Sequence[str]) -> bool:
        """Whether the file may hold the test with this title, inside the groups with these."""
        words = (match[0] for match in self._word.finditer("".join(self.lines)))
        return {word[1:-1].replace("\\", "") for word in words if word[0] in "'\"`"}.issuperset(names)

    def expression(self, line: int, column: int) -> str:
        """The chain of names, calls and subscripts that starts at a place, on one line and without comments."""
        text = "".join(self.lines[line - 1 :])[column - 1 :]
        taken: list[str] = []
        depth, gap, last = 0, "", ""
        for match in self._word.finditer(text):
            word = match[0]
            if match.lastgroup:
                gap += word
                continue
            goes_on = word in (".", "?.") or (word in ("(", "[") and "\n" not in gap)
            if depth <= 0 and last not in _WANTS_MORE and not goes_on:
                break
            depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
            tight = not gap or last in ("", "(", "[") or word in (")", "]", ".")
            taken.append(word if tight else " " + word)
            gap, last = "", word
        return "".join(taken)

    def _decode(self, data: bytes) -> str:
        return data.decode("utf-8-sig", "replace")


class PythonFile(SourceFile):
    def joined_lines(self, number: int) -> range:
        """As for flake8, a backslash or a triple-quoted string joins lines, and an open bracket doesn't."""
        return self._joined.get(number) or super().joined_lines(number)

    def is_comment(self, line: int, column: int) -> bool:
        return line in self._comment_columns and self._comment_columns[line] <= column

    def scope(self, line: int, column: int) -> str:
        around: list[tuple[int, str]] = []
        statement: list[tokenize.TokenInfo] = []
        for token in self._tokens:
            if token.start >= (line, column):
                break
            if token.type == tokenize.NEWLINE:
                statement = []
            elif token.type not in _LAYOUT_TOKENS:
                if not statement:
                    around = [(indent, name) for indent, name in around if indent < token.start[1]]
                elif statement[-1].string in ("def", "class"):
                    around.append((statement[0].start[1], token.string))
                statement.append(token)
        return ".".join(name for _, name in around)

    def has_test(self, names: Sequence[str]) -> bool:
        ends = (token.end for token in self._tokens if [token.string] == list(names[-1:]))
        return not names or any(self.scope(*end) == ".".join(names) for end in ends)

    @cached_property
    def _tokens(self) -> list[tokenize.TokenInfo]:
        """As far as the file can be tokenized."""
        tokens: list[tokenize.TokenInfo] = []
        with suppress(tokenize.TokenError, SyntaxError, ValueError, SystemError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tokens.extend(tokenize.generate_tokens(iter(self.lines).__next__))
        return tokens

    @cached_property
    def _comment_columns(self) -> dict[int, int]:
        return {token.start[0]: token.start[1] + 1 for token in self._tokens if token.type == tokenize.COMMENT}

    @cached_property
    def _joined(self) -> dict[int, range]:
        joined: dict[int, range] = {}
        first = None
        for token in self._tokens:
            if token.type not in (tokenize.DEDENT, tokenize.ENDMARKER):
                first = first or token.start[0]
                if token.type in (tokenize.NL, tokenize.NEWLINE):
                    lines = range(first, token.end[0] + 1)
                    joined.update(dict.fromkeys(lines, lines))
                    first = None
        return joined

    def _decode(self, data: bytes) -> str:
        try:
            encoding, _ = tokenize.detect_encoding(iter(data.splitlines(keepends=True)).__next__)
            return data.decode(encoding)
        except (SyntaxError, UnicodeError, LookupError):
            return data.decode("latin-1")


class JavaScriptFile(SourceFile):
    comment_mark = "//"
    _word = _JAVASCRIPT_WORD

    def is_comment(self, line: int, column: int) -> bool:
        node = self._node(line, column)
        return node is not None and node.type == "comment"

    def scope(self, line: int, column: int) -> str:
        names = []
        node = self._node(line, column)
        while node is not None:
            name = _scope_name(node)
            if name is not None and name.text:
                names.append(name.text.decode(errors="replace").strip("'\"`"))
            node = node.parent
        return ".".join(reversed(names))

    def _node(self, line: int, column: int) -> Node | None:
        offset = len(self.line(line)[: column - 1].encode())
        return self._tree.root_node.descendant_for_point_range((line - 1, offset), (line - 1, offset + 1))

    @cached_property
    def _tree(self) -> Tree:
        import tree_sitter_typescript as grammars
        from tree_sitter import Language, Parser

        plain = self.path.endswith((".ts", ".mts", ".cts"))
        grammar = grammars.language_typescript() if plain else grammars.language_tsx()
        return Parser(Language(grammar)).parse("".join(self.lines).encode())


class Sources:
    """A project's files, each decoded at most once. One that can't be read is empty."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._files: dict[str, SourceFile] = {}

    def __getitem__(self, path: str) -> SourceFile:
        if path not in self._files:
            try:
                data = self._project.read(path)
            except Unreadable:
                data = b""
            kind = JavaScriptFile if self._project.is_javascript(path) else SourceFile
            self._files[path] = (PythonFile if path.endswith(".py") else kind)(data, path)
        return self._files[path]


def _scope_name(node: Node) -> Node | None:
    """A function without a name goes by what it is assigned to, or by the title of its test."""
    if node.type in _NAMED_SCOPES:
        return node.child_by_field_name("name")
    if node.type not in ("arrow_function", "function_expression") or node.parent is None:
        return None
    if node.parent.type == "arguments":
        return next((child for child in node.parent.named_children if child.type == "string"), None)
    return node.parent.child_by_field_name("name") or node.parent.child_by_field_name("key")
