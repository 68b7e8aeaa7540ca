"""`exec` and `eval` of a text. One that changes the import system is run, and of any other the imports are."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from chroma_lint.engine import ir
from chroma_lint.engine.containers import Table
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import Arguments, Const, Module, Scope, Value, is_none, string
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.libraries.mock import Mock
from chroma_lint.python.libraries.stub_registry import IN_UNKNOWN_TEXT
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import AttributeTable
from chroma_lint.python.stubs.facts import StubFacts
from chroma_lint.python.stubs.imports_only import imports_only
from chroma_lint.python.stubs.parts import Effect
from chroma_lint.python.stubs.words import is_about_imports
from chroma_lint.python.syntax.read import read
from chroma_lint.python.syntax.tree import tree_of


def run_text(py: Python, facts: StubFacts, otherwise: Callable[[Arguments], Value], arguments: Arguments) -> Value:
    def run(text: Value) -> Value:
        known = string(text)
        if known is None and (is_about_imports(spell(text)) or _may_stub(py, facts, text)):
            py.imports.modules.observer().written(py.it.unknown(IN_UNKNOWN_TEXT), Mock())
        elif known is not None and is_about_imports(known) and (statements := _statements(py, known)):
            _run(py, statements, [each for each in arguments.positional[1:] if not is_none(each)])
            return py.it.unknown("it is the value of code in a string", doubtful=True)
        elif known is not None and "import " in known and (tree := tree_of(known.encode(errors="replace"))):
            imports = tuple(statement for stretch in imports_only(tree) for statement in stretch.imports)
            _run(py, _on_line(ir.Body(lambda: imports), py.it.place().line), [Table()])
        return otherwise(Arguments([text, *arguments.positional[1:]]))

    return py.it.each(arguments.get(0), run)


def _may_stub(py: Python, facts: StubFacts, text: Value) -> bool:
    """Of a text that isn't known, judged by the code that runs it."""
    parts = (facts.graph.part_at(frame.module.path, frame.node.line) for frame in py.it.frames())
    is_wholly_unknown = not any(map(str.isalpha, spell(text)))
    runners = (part for part in parts if part and facts.effects(part) & Effect.RUNS_TEXT)
    return any(
        facts.texts.spells_a_stub(part)
        or (is_wholly_unknown and facts.texts.sets_up_from_outside(part))
        or not facts.texts.names_stubbed_in_files(part).isdisjoint(facts.names_in_guards())
        for part in runners
    )


def _statements(py: Python, text: str) -> ir.Statements:
    place = py.it.place()
    try:
        return _on_line(read(text.encode(errors="replace"), place.path).body, place.line)
    except Unreadable:
        return ()


def _on_line(body: ir.Body, line: int) -> ir.Statements:
    """The text has no place of its own, so all of it stands at the call."""
    nodes: list[ir.Node] = list(body.statements())
    for node in nodes:
        node.line = line
        nodes += ir.children(node)
        if isinstance(node, ir.Function):
            node.body = ir.Body(partial(_on_line, node.body, line))
    return body.statements()


def _run(py: Python, statements: ir.Statements, given: list[Value]) -> None:
    it, frame = py.it, py.it.frame
    scope, node, statement = frame.scope, frame.node, frame.statement
    namespace = Module(frame.module.name, frame.module.path)
    before = dict(_variables(py, given or [AttributeTable(frame.module), AttributeTable(scope)]))
    namespace.slots.update(before)
    frame.scope = namespace
    try:
        it.run(statements)
    finally:
        frame.scope, frame.node, frame.statement = scope, node, statement
    if given or type(scope) is not Scope:
        for name, value in list(_variables(py, [AttributeTable(namespace)])):
            if value is not before.get(name):
                it.set_item(given[-1] if given else AttributeTable(scope), Const(name), value)


def _variables(py: Python, tables: Iterable[Value]) -> Iterable[tuple[str, Value]]:
    entries = (entry for table in tables for entry in py.as_table(table).entries())
    return ((name, value) for key, value in entries if (name := string(key)))
