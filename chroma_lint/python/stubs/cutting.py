"""Cuts a file into its functions, methods and top-level statements, and notes what each names."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from posixpath import basename

from chroma_lint.python.stubs.effects import Spellings
from chroma_lint.python.stubs.imports_only import bound_names, is_type_checking
from chroma_lint.python.stubs.parts import Import, Part, imports_in
from chroma_lint.python.stubs.trees import dotted
from chroma_lint.python.stubs.words import is_about_imports
from chroma_lint.python.syntax.shapes import FUNCTIONS

_PATCHES_BY_NAME = frozenset({"patch", "multiple", "setattr", "delattr"})
_LONGEST_NAME = 200


def parts_of(tree: ast.Module, path: str) -> list[Part]:
    """A definition inside a top-level block comes after the statement that holds it."""
    cutter = _Cutter(path)
    is_script = basename(path) in ("test.py", "tests.py")
    cutter.cut([node for node in tree.body if is_script or not _is_for_scripts(node)], "")
    spellings = Spellings((imported for part, _ in cutter.found for imported in part.imports), tree)
    for part, nodes in cutter.found:
        spellings.note_effects(part, nodes)
    return [part for part, _ in cutter.found]


def _is_for_scripts(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test) == "__name__ == '__main__'"


class _Cutter:
    def __init__(self, path: str) -> None:
        self.path = path
        self.found: list[tuple[Part, list[ast.AST]]] = []

    def cut(self, statements: Sequence[ast.stmt], owner: str) -> None:
        for node in statements:
            first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            part = Part(self.path, "statement", first, node.end_lineno or first, frozenset(bound_names([node])), owner)
            if isinstance(node, FUNCTIONS):
                part.kind, part.binds = "function", part.binds.union(_fixture_names(node.decorator_list))
            elif isinstance(node, ast.ClassDef):
                part.kind, part.owner = "class", owner or node.name
            elif isinstance(node, (ast.Import, ast.ImportFrom)):
                part.kind = "import"
            if not owner:
                _note_registries(part, node)
            nodes, inside = _walk(part, node)
            self.found.append((part, nodes))
            self.cut(inside, part.owner)


def _note_registries(part: Part, node: ast.stmt) -> None:
    if isinstance(node, ast.Assign):
        part.registers_with = {dotted(target.value) for target in node.targets if isinstance(target, ast.Subscript)}
    for each in [node.value] if isinstance(node, ast.Expr) else getattr(node, "decorator_list", ()):
        name = dotted(each.func if isinstance(each, ast.Call) else each)
        part.decorators.update([] if isinstance(node, ast.Expr) else [name])
        part.registers_with.add(name.rpartition(".")[0])


def _fixture_names(decorators: Iterable[ast.expr]) -> Iterator[str]:
    """As in `@pytest.fixture(name="client")`."""
    calls = (each for each in decorators if isinstance(each, ast.Call) and dotted(each.func).endswith("fixture"))
    given = (keyword.value for call in calls for keyword in call.keywords if keyword.arg == "name")
    return (str(each.value) for each in given if isinstance(each, ast.Constant))


def _walk(part: Part, root: ast.stmt) -> tuple[list[ast.AST], list[ast.stmt]]:
    """Notes what a part names. Gives its nodes, parents first, and the definitions that are parts of their own."""
    nodes: list[ast.AST] = [root]
    inside: list[ast.stmt] = []
    is_whole = part.kind == "function"
    for node in nodes:
        if type(node) is ast.Name:
            part.uses.add(node.id)
        elif type(node) is ast.Constant:
            if type(node.value) is str:
                part.words.update([node.value] if len(node.value) < _LONGEST_NAME else [])
                part.holds_text_about_imports |= is_about_imports(node.value)
        elif not is_whole and node is not root and isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            inside.append(node)
        elif type(node) is ast.If and is_type_checking(node.test):
            nodes += node.orelse
        else:
            if type(node) is ast.Attribute:
                part.uses.add(dotted(node))
            elif isinstance(node, (ast.arg, ast.keyword)):
                part.words.add(node.arg or "")
            elif isinstance(node, (ast.Import, ast.ImportFrom, ast.Call)):
                part.imports += imports_in(node)
                part.patched += _patched(node)
                _note_call(part, node)
            elif type(node) is ast.Global:
                part.sets.update(node.names)
            elif isinstance(node, (ast.Return, ast.Yield)) and node.value is not None:
                part.gives.add("lambda" if type(node.value) is ast.Lambda else dotted(node.value))
            elif isinstance(node, (*FUNCTIONS, ast.ClassDef)) and node is not root:
                part.inner_functions.add(node.name)
            nodes += ast.iter_child_nodes(node)
    return nodes, inside


def _note_call(part: Part, node: ast.AST) -> None:
    """Parameters come before the body, and are among its words by then."""
    if isinstance(node, ast.Call):
        part.calls_a_parameter |= type(node.func) is ast.Name and node.func.id in part.words
        holder, _, attribute = dotted(node.func).rpartition(".")
        part.calls_on_self.update([attribute] if holder == "self" else [])
        _, is_mark, name = dotted(node.func).rpartition("mark.")
        given = (each.value for each in node.args if is_mark and isinstance(each, ast.Constant))
        part.mark_arguments.update((name, text) for text in given if isinstance(text, str))


def _patched(node: ast.AST) -> list[Import]:
    if not (isinstance(node, ast.Call) and node.args and isinstance(target := node.args[0], ast.Constant)):
        return []
    if dotted(node.func).rpartition(".")[2] == "find_spec":
        return [Import(str(target.value), None, "")]
    module, _, member = str(target.value).rpartition(".")
    is_patch = dotted(node.func).rpartition(".")[2] in _PATCHES_BY_NAME
    return [Import(module, member, "")] if is_patch and module.replace(".", "_").isidentifier() else []
