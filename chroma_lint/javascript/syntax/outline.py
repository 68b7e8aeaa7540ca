"""A file's top-level definitions, with the names that each defines and mentions."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Literal

from tree_sitter import Node

from chroma_lint.engine.source import Definition, Facts, Import
from chroma_lint.javascript.syntax import blocks, classes, functions, modules, patterns
from chroma_lint.javascript.syntax.facts import facts_of
from chroma_lint.javascript.syntax.invented import private_key
from chroma_lint.javascript.syntax.literals import unescape
from chroma_lint.javascript.syntax.parsing import TYPES, Source, bare, field, first, keywords, line_of, parts

Kind = Literal["function", "method", "class", "import", "statement"]
_WORD = re.compile(r"[\w$]+")
_VARIABLES = ("lexical_declaration", "variable_declaration")
_RUNNERS = ("vitest", "@jest/globals", "bun:test", "node:test", "@playwright/test", "mocha")
_DECLARE_TESTS = ("describe", "it", "test")
"""Only the runner calls what they are handed, so one group of tests doesn't lead to the next."""
_METHODS = ("method_definition", *functions.EXPRESSIONS)


def outline(source: Source) -> tuple[Definition, ...]:
    reader = _Reader(source)
    found = [each for node in parts(source.root) for each in reader.definitions(node)]
    holders = {"module"}.union(*(each.facts.rebinds for each in found))
    return tuple(
        replace(each, facts=each.facts._replace(has_state=True))
        if each.kind == "function" and each.defines[0] in holders
        else each
        for each in found
    )


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.code = source.without_comments()

    @cached_property
    def _declared(self) -> set[str]:
        """The file's own variables, with those that it imports from anything but a runner."""
        source, found = self.source, set[str]()
        for node in parts(source.root):
            if node.type != "import_statement":
                found.update(patterns.declared_names(source, blocks.declaration_in(node)))
            elif modules.specifier_of(source, node) not in _RUNNERS:
                found.update(each.ours for each in modules.bindings(source, node))
        return found

    def definitions(self, node: Node) -> Iterator[Definition]:
        source, inner = self.source, blocks.declaration_in(node)
        is_export = node.type == "export_statement"
        if inner.type in (*TYPES, "empty_statement") or (
            (is_export or node.type == "import_statement") and modules.is_type_only(node)
        ):
            return
        if node.type == "import_statement" or (is_export and not self._runs(node)):
            yield self._import(node)
            return
        names = list(patterns.declared_names(source, inner))
        value = node.child_by_field_name("value") if is_export else None
        if is_export and "default" in keywords(node):
            names.append("default")
        elif is_export and "=" in keywords(node):
            names, value = ["module"], first(node)
        elif inner.type in _VARIABLES and len(parts(inner)) == 1:
            value = first(inner).child_by_field_name("value")
        elif inner.type == "expression_statement" and (effect := bare(first(inner))).type == "assignment_expression":
            yield from self._assignment(node, effect)
            return
        elif not names:
            names = [name for name in self._receivers(inner) if name not in _DECLARE_TESTS or name in self._declared]
        yield from self._valued(node, names, inner if value is None else bare(value))

    def _runs(self, export: Node) -> bool:
        return "=" in keywords(export) or any(export.child_by_field_name(name) for name in ("declaration", "value"))

    def _import(self, node: Node) -> Definition:
        found = list(modules.bindings(self.source, node))
        names = [each.ours for each in found] + ["*"] * ("*" in keywords(node))
        if modules.specifier_of(self.source, node) is None:
            return self._definition("statement", node, names)
        module = modules.specifier_of(self.source, node) or ""
        imports = [Import(each.ours, module, each.theirs) for each in found]
        imports += [Import("*", module, "*")] * ("*" in keywords(node))
        definition = self._definition("import", node, names)
        return replace(definition, facts=Facts(imports=tuple(imports or [Import("(nothing)", module)])))

    def _assignment(self, node: Node, assignment: Node) -> Iterator[Definition]:
        left, value = bare(field(assignment, "left")), bare(field(assignment, "right"))
        path = self._path(left)
        if len(path) == 3 and path[1] == "prototype" and value.type in functions.EXPRESSIONS:
            method = self._definition("method", node, path[2:], path[0])
            if path[2] in method.facts.alters:  # It changes another file's class.
                yield self._definition("statement", node, path[:1])
            yield method
        elif path[:1] == ["exports"] or path[:2] == ["module", "exports"]:
            yield from self._valued(node, [*path[path.index("exports") + 1 :][:1], "module"], value)
        else:
            names = [*path[:1], *path[1:][-1:]] or list(patterns.declared_names(self.source, left))
            yield from self._statement(node, names, value)

    def _valued(self, node: Node, names: list[str], value: Node) -> Iterator[Definition]:
        is_class = value.type in (*blocks.CLASSES, "class")
        if names and (is_class or value.type in (*blocks.FUNCTIONS, *functions.EXPRESSIONS)):
            first_name = frozenset(names[:1])
            for alias in names[1:]:
                yield Definition(
                    "function", line_of(node), line_of(node), (alias,), first_name, None, Facts(first_name)
                )
            yield from (
                self._class(node, names[:1], value) if is_class else [self._definition("function", node, names[:1])]
            )
        elif names and (found := self._required(node, value)):
            yield replace(self._definition("import", node, names), facts=Facts(imports=found))
        else:
            yield from self._statement(node, names, value)

    def _required(self, node: Node, value: Node) -> tuple[Import, ...]:
        """What `const a = require("x")` or `const {a, b: c} = require("x")` binds. Nothing for any other form."""
        facts = (
            facts_of(self.source, [value]) if value.type == "call_expression" and node.type in _VARIABLES else Facts()
        )
        if facts.calls != {"require"} or facts.attributes or len(facts.imports) != 1:
            return ()
        target, module = field(first(node), "name"), facts.imports[0].module
        if target.type == "identifier":
            return (Import(self.source.text(target), module),)
        if any(part.type != "shorthand_property_identifier_pattern" for part in parts(target)):
            return ()
        return tuple(Import(name, module, name) for name in map(self.source.text, parts(target)))

    def _statement(self, node: Node, names: list[str], value: Node) -> Iterator[Definition]:
        """The functions in an object that it stores, also by way of a call, are methods."""
        while value.type == "assignment_expression":
            value = bare(field(value, "right"))
        given = value.child_by_field_name("arguments")
        objects = [each for each in (map(bare, parts(given)) if given else [value]) if each.type == "object" and names]
        members = [
            (part, self._key(part), part.child_by_field_name("value") or part)
            for each in objects
            for part in parts(each)
        ]
        whole = self._definition("statement", node, names)
        methods = [(part, key) for part, key, inner in members if key and inner.type in _METHODS]
        yield replace(whole, mentions=whole.mentions | {names[0]}) if methods else whole
        for part, key in methods:
            yield self._definition("method", part, [key], names[0])

    def _class(self, node: Node, names: list[str], value: Node) -> Iterator[Definition]:
        body, own_name = field(value, "body"), value.child_by_field_name("name")
        words = self._words(self.code[node.start_byte : body.start_byte].decode(errors="replace"))
        header = [part for part in (*node.children, *value.children) if part.type in ("decorator", "class_heritage")]
        facts = facts_of(self.source, header)
        yield Definition("class", line_of(node), line_of(body), tuple(names), words | {names[0]}, None, facts)
        spelt = self.source.text(own_name) if own_name else patterns.ANONYMOUS
        for part in parts(body):
            key, given = self._key(part), part.child_by_field_name("value")
            is_method = part.type == "method_definition" or (
                given is not None and bare(given).type in functions.EXPRESSIONS
            )
            defines = [private_key(spelt, key) if key.startswith("#") else key] if key else []
            facts = facts_of(self.source, [part], spelt, is_constructor=key == "constructor")
            yield self._definition("method" if is_method and key else "statement", part, defines, names[0], facts)

    def _key(self, member: Node) -> str | None:
        name = member.child_by_field_name("key") or classes.member_name(member)
        return None if name is None else patterns.key_name(self.source, name) or self.source.text(name)[:60]

    def _receivers(self, node: Node) -> list[str]:
        """The variables that a statement may store into: any that it assigns, or calls for the sake of an effect."""
        found: list[str] = []
        pending = [node]
        while pending:
            node = pending.pop()
            if node.type == "expression_statement":
                found += self._called(first(node))
            elif "assignment_expression" in node.type:
                path = self._path(field(node, "left"))
                found += [*path[:1], *(("module", path[-1]) if "exports" in path[:2] else ())]
            elif node.type == "variable_declaration":
                found += patterns.declared_names(self.source, node)
            if node.type not in functions.EXPRESSIONS:
                pending += node.named_children
        return found

    def _called(self, node: Node) -> list[str]:
        """`a` for `a(x)` and `a.b(x).c(y)`, and `module` if the call gets the exports.

        A chain whose last call is handed nothing is made for its results.
        """
        while (node := bare(node)).type in ("await_expression", "unary_expression", "binary_expression"):
            node = parts(node)[-1]
        given = node.child_by_field_name("arguments") if node.type == "call_expression" else None
        handed = parts(given) if given is not None else []
        gets_exports = any(self._path(each) in (["exports"], ["module", "exports"]) for each in handed)
        return [*self._path(node)[:1], *["module"] * gets_exports] if handed else []

    def _path(self, node: Node) -> list[str]:
        """The dotted names that an expression starts with."""
        return self.source.leading_names(bare(node))

    def _text(self, node: Node) -> str:
        return self.code[node.start_byte : node.end_byte].decode(errors="replace")

    def _words(self, text: str) -> frozenset[str]:
        found = set(_WORD.findall(text := unescape(text)))
        if "$" in text:
            found.update(re.findall(r"\w+", text))
        return frozenset(map(sys.intern, found))

    def _definition(
        self, kind: Kind, node: Node, names: list[str], owner: str | None = None, facts: Facts | None = None
    ) -> Definition:
        words, defines = self._words(self._text(node)), tuple(dict.fromkeys(names))
        facts = facts or (Facts() if kind == "import" else facts_of(self.source, [node]))
        return Definition(kind, line_of(node), node.end_point[0] + 1, defines, words, owner, facts)
