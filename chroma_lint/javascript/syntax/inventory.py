"""The names, imports, calls and strings of a parsed file, as one query over its tree finds them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property

from tree_sitter import Node, Query, QueryCursor

from chroma_lint.engine.scan import HOLE
from chroma_lint.javascript.syntax.literals import unescape
from chroma_lint.javascript.syntax.modules import bindings, is_type_only, specifier_of
from chroma_lint.javascript.syntax.parsing import Source, language, parts

_QUERY = """
    [(identifier) (shorthand_property_identifier) (this) (meta_property)] @name
    [(property_identifier) (shorthand_property_identifier_pattern) (private_property_identifier)] @member
    [(string) (template_string)] @text
    (subscript_expression index: (string) @key)
    (binary_expression operator: "+") @sum
    (array [(string) (template_string)] @element)
    [(call_expression) (new_expression)] @call
    (assignment_expression left: [(member_expression) (subscript_expression)] @store)
    (augmented_assignment_expression left: [(member_expression) (subscript_expression)] @store)
    [(import_statement) (export_statement)] @clause
"""
_AROUND_A_VALUE = ("parenthesized_expression", "non_null_expression", "as_expression", "satisfies_expression")
_LONGEST_COMMAND = 12


class Inventory:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._found = QueryCursor(_query(source.grammar)).captures(source.root)

    def _nodes(self, kind: str) -> list[Node]:
        return sorted(self._found.get(kind, ()), key=lambda node: (node.start_byte, -node.end_byte))

    def _words(self, kind: str) -> set[str]:
        data = self._source.data
        spelt = {data[node.start_byte : node.end_byte] for node in self._found.get(kind, ())}
        return {unescape("".join(each.decode(errors="replace").split())) for each in spelt}

    @cached_property
    def members(self) -> set[str]:
        return self._words("member").union(filter(None, map(self.text_of, self._found.get("key", ()))))

    @cached_property
    def names(self) -> set[str]:
        return self._words("name") | self.members

    @cached_property
    def calls(self) -> list[tuple[str, Node | None]]:
        """Each callee's dotted name, with the first argument."""
        found = []
        for call in self._nodes("call"):
            callee = call.child_by_field_name("function") or call.child_by_field_name("constructor")
            given = call.child_by_field_name("arguments")
            first = given if given is None or given.type != "arguments" else next(iter(parts(given)), None)
            found.append((self.dotted(callee), first and _inside(first)))
        return found

    @property
    def stores(self) -> Iterator[str]:
        return (".".join(self.dotted(node).split(".")[-2:]) for node in self._found.get("store", ()))

    @property
    def clauses(self) -> Iterator[tuple[str, list[str]]]:
        """The specifier of each `import` or `export` that loads a module, with the members that it takes."""
        for node in self._nodes("clause"):
            if (specifier := specifier_of(self._source, node)) is not None and not is_type_only(node):
                yield specifier, [each.theirs or "*" for each in bindings(self._source, node)]

    @property
    def texts(self) -> Iterator[str]:
        yield from filter(None, map(self.text_of, self._nodes("text")))
        inner: set[Node] = set()
        for node in self._nodes("sum"):
            if node not in inner and (text := self._joined(node, inner)):
                yield text
        for array in dict.fromkeys(node.parent for node in self._nodes("element")):
            if array is not None and array.named_child_count <= _LONGEST_COMMAND:
                is_argument = array.parent is not None and array.parent.type == "arguments"
                program = array.prev_named_sibling if is_argument else None
                yield " ".join(self.text_of(each) or HOLE for each in filter(None, (program, *parts(array))))

    def text_of(self, node: Node) -> str | None:
        """That of a string, a template or a sum with one."""
        if node.type == "string":
            return unescape(self._source.text(node)[1:-1])
        if node.type == "template_string":
            pieces = (each for each in node.named_children if not each.is_extra)
            return "".join(
                HOLE if each.type == "template_substitution" else unescape(self._source.text(each)) for each in pieces
            )
        return self._joined(node, set()) if _is_sum(node) else None

    def _joined(self, whole: Node, inner: set[Node]) -> str | None:
        texts, pending = list[str | None](), [whole]
        while pending:
            if _is_sum(node := _inside(pending.pop())):
                inner.add(node)
                pending += reversed(parts(node))
            else:
                texts.append(self.text_of(node))
        return "".join(HOLE if text is None else text for text in texts) if any(texts) else None

    def dotted(self, node: Node | None) -> str:
        """It starts with a dot unless it starts with a variable."""
        steps: list[str] = []
        while node is not None and (node := _inside(node)).type in ("member_expression", "subscript_expression"):
            key = node.child_by_field_name("property") or node.child_by_field_name("index")
            is_plain = key is not None and node.type == "member_expression"
            steps.append("" if key is None else self._source.text(key) if is_plain else self.text_of(key) or "")
            node = node.child_by_field_name("object")
        is_named = node is not None and node.type in ("identifier", "import", "this", "meta_property")
        return ".".join(["".join(self._source.text(node).split()) if node and is_named else "", *reversed(steps)])


def _is_sum(node: Node) -> bool:
    operator = node.child_by_field_name("operator") if node.type == "binary_expression" else None
    return operator is not None and operator.type == "+"


def _inside(node: Node) -> Node:
    """Without brackets and casts, even in a damaged tree. `(0, f)` is how compilers spell `f`."""
    while node.type in (*_AROUND_A_VALUE, "sequence_expression") and (inner := parts(node)):
        node = inner[-1 if node.type == "sequence_expression" else 0]
    return node


@cache
def _query(grammar: str) -> Query:
    return Query(language(grammar), _QUERY)
