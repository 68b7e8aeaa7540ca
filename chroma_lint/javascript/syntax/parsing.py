"""Parses a file with tree-sitter, and works around what its grammars get wrong."""

from __future__ import annotations

import codecs
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from chroma_lint.javascript.syntax.literals import unescape
from chroma_lint.project.unreadable import Unreadable

MAX_BYTES = 8_000_000
TYPES = frozenset(
    {
        "abstract_method_signature",
        "ambient_declaration",
        "asserts_annotation",
        "function_signature",
        "implements_clause",
        "index_signature",
        "interface_declaration",
        "method_signature",
        "type_alias_declaration",
        "type_annotation",
        "type_arguments",
        "type_parameters",
        "type_predicate_annotation",
    }
)
"""Nodes that hold no running code."""
_BLOCKS = ("statement_block", "class_body", "switch_body")
_CASTS = ("as_expression", "satisfies_expression")
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_CONTINUATION_BYTE = re.compile(rb"[\x80-\xbf]")
_IMPORT = rb"""import\s*\(\s*(?:'[^'\n]*'|"[^"\n]*")\s*,?\s*\)"""
_IMPORTED_TYPE = re.compile(rb"(?<=typeof )%s|%s(?=\s*\.\s*(?!then\b|catch\b|finally\b)[\w$])" % (_IMPORT, _IMPORT))
_UNKNOWN_TO_THE_GRAMMAR = re.compile(
    rb"""export\s+type\s*\*[\w$\s]*(?:'[^'\n]*'|"[^"\n]*")"""
    rb"|(?<=[<,])\s*(?:in\s+out|in|out)\s+(?=[A-Z]\w*\s*(?:[,>=]|extends\b))"
    rb"""|(?<=['"])[ \t]+(?:with|assert)\s*\{[^{}]*\}"""
)

_CALL = re.compile(rb"\bnew\b|[\w$]\s*\(")
_CONSTANTS = '(lexical_declaration "const" (variable_declarator name: (_) @names)) (import_clause) @names'
_AWAIT = re.compile(rb"await(?=\s*[(\[`])")
_OPERATION = "[(unary_expression) (binary_expression) (await_expression) (new_expression) (update_expression)]"
_MISREAD = f"""
    (non_null_expression) @asserted (call_expression type_arguments: (_) @types)
    (non_null_expression {_OPERATION}) @misread (call_expression function: {_OPERATION} type_arguments: (_)) @misread
"""
"""The typed grammars bind `!` and type arguments too loosely: they read `!a!.b` as `(!a).b`. Neither has an effect."""
_NOTED = "(comment) @comment (decorator) @decorator (meta_property) @meta"
_BLANK = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_NO_AMPERSAND = bytes.maketrans(b"&", b" ")


class Source:
    """A parsed file. Offsets in the tree are offsets in `data`."""

    def __init__(self, data: bytes, grammar: str, is_typed: bool) -> None:
        self.data = data
        self.grammar = grammar
        self.is_typed = is_typed
        parser = Parser(language(grammar))
        code = data if grammar == "javascript" else _IMPORTED_TYPE.sub(_as_name, data)
        self.root = parser.parse(code).root_node
        if self.root.has_error and (mended := _UNKNOWN_TO_THE_GRAMMAR.sub(_as_space, code)) != code:
            self.root = parser.parse(code := mended).root_node
        # Nor do the grammars allow a bare `&` in JSX's text.
        in_text = [error for error, parent in errors(self.root) if parent and parent.type in ("string", "jsx_element")]
        if in_text and (mended := _without(code, in_text, _NO_AMPERSAND)) != code:
            self.root = parser.parse(code := mended).root_node
        self._found = QueryCursor(_query(grammar)).captures(self.root)
        if "misread" in self._found:
            marks = [node.children[-1] for node in self._found.get("asserted", ())]
            self.root = parser.parse(_without(code, [*marks, *self._found.get("types", ())])).root_node

    def misreads_await(self) -> bool:
        """The plain grammar takes `await (x).y` for a call of a function of that name."""
        nodes = (self.root.descendant_for_byte_range(*match.span()) for match in _AWAIT.finditer(self.data))
        return any(node is not None and node.type == "identifier" and self.text(node) == "await" for node in nodes)

    def text(self, node: Node) -> str:
        text = self.data[node.start_byte : node.end_byte].decode(errors="replace")
        return unescape(text) if "\\" in text and node.type.endswith(("identifier", "identifier_pattern")) else text

    def holds(self, node: Node, word: bytes) -> bool:
        return self.data.find(word, node.start_byte, node.end_byte) >= 0

    def nodes_spelling(self, word: str) -> Iterator[Node]:
        """The tokens that are this word. The text only says where to look."""
        spelt, start = word.encode(), -1
        while (start := self.data.find(spelt, start + 1)) >= 0:
            node = self.root.descendant_for_byte_range(start, start + len(spelt))
            yield from [node] if node is not None and node.byte_range == (start, start + len(spelt)) else ()

    def leading_names(self, node: Node) -> list[str]:
        """The dotted name that it starts with: `a` and `b` for `a.b(x).c`."""
        found: list[str] = []
        for position, token in enumerate(tokens(node)):
            if position % 2 == 0 and token.type.endswith(("identifier", "this", "super")):
                found.append(self.text(token))
            elif position % 2 == 0 or token.type != ".":
                break
        return found

    @property
    def has_decorators(self) -> bool:
        return "decorator" in self._found

    def has_new_target(self, node: Node) -> bool:
        inside = (each for each in self._found.get("meta", ()) if node.start_byte <= each.start_byte < node.end_byte)
        return any(each.children[0].type == "new" for each in inside)

    def column(self, node: Node) -> int:
        start, width = node.start_byte, node.start_point[1]
        extra = self._continuation_bytes
        return width + 1 - (bisect_left(extra, start) - bisect_left(extra, start - width))

    @cached_property
    def _continuation_bytes(self) -> list[int]:
        return [] if self.data.isascii() else [match.start() for match in _CONTINUATION_BYTE.finditer(self.data)]

    @cached_property
    def names_in_constant_declarations(self) -> set[str]:
        """It may have too many."""
        found = QueryCursor(_query_for_constants(self.grammar)).captures(self.root)
        return {self.text(token) for node in found.get("names", ()) for token in tokens(node)}

    def without_comments(self) -> bytes:
        return _without(self.data, self._found.get("comment", ()))


def parse_leniently(data: bytes, path: str) -> Source:
    """The tree may have errors. Raises `Unreadable` only for a file that is too large, or in UTF-16."""
    if len(data) > MAX_BYTES:
        raise Unreadable(f"it is larger than {MAX_BYTES // 1_000_000} MB")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Unreadable("it is in UTF-16; save it as UTF-8")
    data = _LONE_RETURN.sub(b"\n", data.removeprefix(codecs.BOM_UTF8))
    is_typed = path.endswith((".ts", ".mts", ".cts", ".tsx"))
    source = Source(data, "tsx" if path.endswith(".tsx") else "typescript" if is_typed else "javascript", is_typed)
    if not is_typed and (source.root.has_error or source.misreads_await()):
        # TypeScript's grammar has other faults, and it reads most of Flow's annotations.
        annotated = Source(data, "tsx", is_typed)
        source = source if any(errors(annotated.root)) else annotated
    return source


def parse(data: bytes, path: str) -> Source:
    """Raises `Unreadable` for damage that isn't confined to one line of one statement."""
    source = parse_leniently(data, path)
    for error, parent in errors(source.root):
        is_loose = parent is None or parent.type in ("program", *_BLOCKS)
        may_hide_a_call = error.end_point[0] > error.start_point[0] or _CALL.search(source.data, *error.byte_range)
        if is_loose or may_hide_a_call or (error.is_missing and error.type != ";"):
            raise Unreadable("it has a syntax error", line_of(error))
    return source


def errors(root: Node, *, enter_blocks: bool = True) -> Iterator[tuple[Node, Node | None]]:
    """The errors in running code, in order, each with the node around it."""
    pending: list[tuple[Node, Node | None]] = [(root, None)] if root.has_error else []
    while pending:
        node, parent = pending.pop()
        if node.is_error or node.is_missing:
            yield node, parent
        elif node.type not in TYPES and (enter_blocks or node.type not in _BLOCKS):
            children = node.children[:1] if node.type in _CASTS else node.children
            pending += [(child, node) for child in reversed(children) if child.has_error]


def tokens(node: Node) -> Iterator[Node]:
    """In order, without comments."""
    pending = [node]
    while pending:
        if (node := pending.pop()).child_count:
            pending += reversed(node.children)
        elif not node.is_extra:
            yield node


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def parts(node: Node) -> list[Node]:
    """The named children, without comments and types."""
    return [child for child in node.named_children if not child.is_extra and child.type not in TYPES]


def field(node: Node, name: str) -> Node:
    """A child that the grammar demands."""
    child = node.child_by_field_name(name)
    if child is None:
        raise Unreadable("it has a syntax error", line_of(node))
    return child


def first(node: Node) -> Node:
    for child in parts(node):
        return child
    raise Unreadable("it has a syntax error", line_of(node))


def keywords(node: Node) -> set[str]:
    """The node's own keywords and punctuation."""
    return {word for child in node.children if not child.is_named for word in child.type.split()}


def bare(node: Node) -> Node:
    """An expression without the brackets and casts around it."""
    while node.type in ("parenthesized_expression", "non_null_expression", "type_assertion", *_CASTS):
        node = first(node)
    return node


def _without(code: bytes, nodes: Iterable[Node], table: bytes = _BLANK) -> bytes:
    blanked = bytearray(code)
    for node in nodes:
        span = slice(node.start_byte, node.end_byte)
        blanked[span] = code[span].translate(table)
    return bytes(blanked)


def _as_name(match: re.Match[bytes]) -> bytes:
    return b"T" + _as_space(match)[1:]


def _as_space(match: re.Match[bytes]) -> bytes:
    return match[0].translate(_BLANK)


@cache
def language(grammar: str) -> Language:
    if grammar == "javascript":
        import tree_sitter_javascript

        return Language(tree_sitter_javascript.language())
    import tree_sitter_typescript as typed

    return Language(typed.language_tsx() if grammar == "tsx" else typed.language_typescript())


@cache
def _query_for_constants(grammar: str) -> Query:
    return Query(language(grammar), _CONSTANTS)


@cache
def _query(grammar: str) -> Query:
    return Query(language(grammar), _NOTED + ("" if grammar == "javascript" else _MISREAD))
