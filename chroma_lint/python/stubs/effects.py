"""What a part of a file does to the import system, and what decides whether it skips."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from functools import cached_property
from textwrap import dedent

from chroma_lint.python.stubs.imports_only import is_type_checking
from chroma_lint.python.stubs.parts import CHANGES, IMPORTS_BY_NAME, Effect, Import, Part, imports_in
from chroma_lint.python.stubs.trees import dotted
from chroma_lint.python.stubs.words import IMPORTERS, TABLES
from chroma_lint.python.syntax.shapes import FUNCTIONS
from chroma_lint.python.syntax.tree import tree_of

_SKIPS = frozenset(
    {"skip", "skipif", "skipIf", "skipUnless", "skipTest", "SkipTest", "Skipped", "xfail", "pytest_ignore_collect"}
    | {"collect_ignore", "collect_ignore_glob"}
)
_LOOKS_FOR_A_MODULE = frozenset({"find_spec", "find_loader", "importorskip"})
_RUNS_A_MODULE = frozenset({"import_module", "__import__", "exec_module", "load_module", "run_module", "run_path"})
_READING_METHODS = frozenset({"get", "keys", "values", "items", "copy", "index", "count"})
_READING_FUNCTIONS = frozenset({"list", "tuple", "set", "dict", "sorted", "len", "frozenset"})
_PURE_BUILTINS = _READING_FUNCTIONS | {"isinstance", "getattr", "str", "any", "all"}
_PATCHERS = ("patch", "patch.dict", "patch.object")
_UNDONE_BY_FIXTURES = frozenset(
    {"monkeypatch.setitem", "monkeypatch.delitem", "monkeypatch.setattr", *(f"mocker.{name}" for name in _PATCHERS)}
)
_IMPORTERS_IN_FULL = ("builtins.__import__", "importlib.import_module")


class Spellings:
    """What one file calls the parts of the import system and the ways to skip."""

    def __init__(self, imports: Iterable[Import], tree: ast.Module) -> None:
        imports = list(imports)
        self._originals = {each.bound: each for each in imports if each.bound}
        self._has_all_of_sys = any(each[:2] == ("sys", "*") for each in imports)
        self._of_libraries = [name for name, each in self._originals.items() if each.member is None]
        self._tree = tree

    @cached_property
    def used_objects(self) -> set[ast.AST | str]:
        return _used_objects(ast.walk(self._tree))

    def meaning(self, chain: str) -> str:
        """The last step of a chain, under its original name. One of `sys` has `sys.` before it."""
        holder, dot, last = chain.rpartition(".")
        imported = self._originals.get(holder if dot else last)
        if not dot:
            if imported is None or imported.member is None:
                has_all_of_sys = imported is None and self._has_all_of_sys
                return f"sys.{last}" if has_all_of_sys and last in (*TABLES, "path") else last
            return f"sys.{imported.member}" if imported.module == "sys" else imported.member
        is_sys = holder.rpartition(".")[2] == "sys" or (imported is not None and imported[:2] == ("sys", None))
        # Any value but a method's own object may be `sys`. A run shows whether it is.
        may_be_sys = last in TABLES and holder.partition(".")[0] not in ("self", "cls", *self._of_libraries)
        return f"sys.{last}" if is_sys or may_be_sys else last

    def by_its_name(self, part: Part, word: object) -> str:
        """What a string may stand for, as in `getattr(sys, "modules")`."""
        if word in TABLES:
            has_sys = any(self._originals.get(use, ())[:2] == ("sys", None) for use in part.uses)
            return f"sys.{word}" if has_sys else ""
        return "importorskip" if word == "importorskip" else ""

    def note_effects(self, part: Part, nodes: list[ast.AST]) -> None:
        meanings = {*map(self.meaning, part.uses), *(part.binds & _SKIPS), *(part.words & {"sys.modules", "sys.path"})}
        meanings.update(self.by_its_name(part, word) for word in part.words & {*TABLES, "importorskip"})
        if "exec" in part.uses:
            part.imports += _imports_in_texts(nodes)
        if part.imports or "exec" in part.uses or not meanings.isdisjoint(IMPORTS_BY_NAME | _RUNS_A_MODULE):
            part.effects |= Effect.IMPORTS
            if "suppress" in meanings or any(type(node) is ast.Try for node in nodes):
                part.effects |= Effect.PROBES
            self._note_ways_to_import(part, nodes)
        part.hides_imports |= bool(part.patched)
        if not meanings.isdisjoint(_LOOKS_FOR_A_MODULE):
            part.effects |= Effect.PROBES
        if part.computes_imports or not meanings.isdisjoint(("reload", "delitem")) or "clear" in part.words:
            part.effects |= Effect.RELOADS
        part.looks_up_a_module = not meanings.isdisjoint({*_LOOKS_FOR_A_MODULE, "sys.modules"})
        changes_imports = not meanings.isdisjoint({"sys.modules", "sys.meta_path", "sys.path", "syspath_prepend"})
        changes_imports |= not meanings.isdisjoint(IMPORTERS) or any(word.endswith(IMPORTERS) for word in part.words)
        if "exec" in part.uses or "eval" in part.uses:
            part.effects |= Effect.RUNS_TEXT
        skips = "importorskip" in meanings or not meanings.isdisjoint(_SKIPS)
        if part.kind == "import" and any(each.module == "sys" and each.member in TABLES for each in part.imports):
            part.effects |= Effect.WRITES  # Another file may take it from this one.
        if part.kind != "import" and (changes_imports or skips):
            _Examination(self, part, nodes).note()

    def _note_ways_to_import(self, part: Part, nodes: list[ast.AST]) -> None:
        calls = (node for node in nodes if type(node) is ast.Call and self.meaning(dotted(node.func)) in _RUNS_A_MODULE)
        part.computes_imports = "exec" in part.uses or any(not imports_in(call) for call in calls)
        imports = [node for node in nodes if isinstance(node, (ast.Import, ast.ImportFrom))]
        if part.kind == "function" and imports and any(type(node) is ast.If for node in nodes):
            part.import_inputs = _Examination(self, part, nodes).inputs_of(imports)
        blocks = (node for node in nodes if isinstance(node, (ast.If, ast.For, ast.While, ast.Match, ast.ClassDef)))
        part.hides_imports = (
            part.kind == "function"
            or part.computes_imports
            or not all(imported.bound for imported in part.imports)
            or any(not (isinstance(block, ast.If) and is_type_checking(block.test)) for block in blocks)
        )


class _Examination:
    """A closer look at a part that names the import system, or skips."""

    def __init__(self, spellings: Spellings, part: Part, nodes: list[ast.AST]) -> None:
        self.spellings, self.part, self.nodes = spellings, part, nodes
        self.parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        self.sources: dict[str, list[ast.Name | ast.alias]] = {}
        """For each variable, the statements that give it a value."""
        for node in nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self.sources.setdefault(node.id, []).append(node)
            elif isinstance(node, ast.alias):
                self.sources.setdefault(node.asname or node.name.partition(".")[0], []).append(node)

    def note(self) -> None:
        part, writes, skips = self.part, [], []
        for node in self.nodes:
            meaning = self._meaning(node)
            if meaning in ("sys.modules", "sys.meta_path") and self._may_be_a_table(node, meaning):
                effect = self._use_of(node)
                part.effects |= effect
                writes += [node] if effect & CHANGES else []
                if meaning == "sys.modules" and isinstance(node, ast.expr):
                    self._note_if_taken(node)
            elif effect := self._replacement_by(node):
                part.effects |= effect
                part.replaces_importer = True
                writes.append(node)
            elif meaning == "syspath_prepend" or (meaning == "sys.path" and self._use_of(node) & CHANGES):
                part.effects |= Effect.EXTENDS_PATH
            elif meaning == "importorskip" or meaning in _SKIPS:
                skips.append(node)
        if "pytest_ignore_collect" in part.binds:
            skips += [node for node in self.nodes if isinstance(node, ast.Return)]
        deciding = self._deciding(skips)
        part.effects |= Effect.SKIPS if skips else Effect.NONE
        part.stub_inputs = _chains(self._deciding(writes))
        conditions = (node.value for node in deciding if isinstance(node, ast.Constant))
        words = {word for text in conditions if isinstance(text, str) for word in text.split() if word.isidentifier()}
        part.skip_inputs = _chains(deciding) | words | {"sys.modules"}.intersection(map(self._meaning, deciding))
        part.skip_lines = frozenset(node.lineno for node in deciding if isinstance(node, (ast.expr, ast.stmt)))
        if "pytest_collection_modifyitems" in part.binds:
            marking = (node for node in self.nodes if isinstance(node, ast.Attribute) and node.attr == "add_marker")
            part.marks_by_test_alone = frozenset(node.lineno for node in marking if self._hangs_on_the_test(node))

    def inputs_of(self, nodes: Iterable[ast.AST]) -> frozenset[str]:
        return _chains(self._deciding(nodes))

    def _hangs_on_the_test(self, node: ast.expr) -> bool:
        chains = [chain.split(".") for chain in _chains(self._deciding([node], node.lineno))]
        known = {"", "items", "pytest", *_PURE_BUILTINS, *self.sources}.difference(
            each.bound for each in self.part.imports
        )
        return all(steps[0] in known and {"config", "session"}.isdisjoint(steps) for steps in chains)

    def _meaning(self, node: ast.AST) -> str:
        if isinstance(node, ast.Constant):
            is_argument = isinstance(self.parents[node], (ast.Call, ast.keyword))
            is_in_full = is_argument and node.value in ("sys.modules", "sys.path")
            return str(node.value) if is_in_full else self.spellings.by_its_name(self.part, node.value)
        return self.spellings.meaning(dotted(node)) if isinstance(node, (ast.Name, ast.Attribute)) else ""

    def _may_be_a_table(self, node: ast.AST, meaning: str) -> bool:
        """Unlike the namesake in `model.modules()` or `config.modules.append(name)`."""
        user = self.parents[node]
        if isinstance(user, ast.Call) and isinstance(node, ast.Attribute):
            return user.func is not node and not (dotted(user.func) == "setattr" and user.args[:1] == [node])
        return not isinstance(user, ast.Attribute) or hasattr(dict if meaning == "sys.modules" else list, user.attr)

    def _use_of(self, table: ast.AST) -> Effect:
        """Any use that isn't known to do less may write."""
        parent = self.parents[table]
        if isinstance(parent, ast.Subscript) and parent.slice is table:
            return Effect.WRITES
        if isinstance(parent, ast.Subscript) and not isinstance(parent.ctx, ast.Store):
            return Effect.REMOVES if isinstance(parent.ctx, ast.Del) else Effect.PROBES
        if isinstance(parent, (ast.Compare, ast.For, ast.comprehension)):
            return Effect.PROBES
        if isinstance(parent, ast.Attribute) and parent.attr in (*_READING_METHODS, "pop", "remove", "clear"):
            return Effect.PROBES if parent.attr in _READING_METHODS else Effect.REMOVES
        if not isinstance(parent, ast.Call):
            return Effect.WRITES
        if dotted(parent.func) in _READING_FUNCTIONS:
            return Effect.PROBES
        return self._change_by(parent)

    def _change_by(self, call: ast.Call) -> Effect:
        callee, around = dotted(call.func), self.parents[call]
        is_block = callee.endswith(_PATCHERS) and isinstance(around, (ast.withitem, *FUNCTIONS, ast.ClassDef))
        is_fixtures = callee in _UNDONE_BY_FIXTURES
        is_fixtures = is_fixtures and callee.partition(".")[0] not in self.sources and self.part.kind == "function"
        return Effect.PATCHES if is_block or is_fixtures else Effect.WRITES

    def _replacement_by(self, node: ast.AST) -> Effect:
        """Of `__import__` or `import_module`, by an assignment or a patch."""
        if isinstance(node, ast.Attribute):
            return Effect.WRITES if node.attr in IMPORTERS and isinstance(node.ctx, ast.Store) else Effect.NONE
        if not isinstance(node, ast.Call) or dotted(node.func) in ("getattr", "hasattr"):
            return Effect.NONE
        names = (each.value for each in node.args[:2] if isinstance(each, ast.Constant))
        is_named = any(name in IMPORTERS or str(name).endswith(_IMPORTERS_IN_FULL) for name in names)
        return self._change_by(node) if is_named else Effect.NONE

    def _note_if_taken(self, table: ast.expr) -> None:
        entry = self.parents[table]
        if isinstance(entry, ast.Attribute) and entry.attr == "get":
            entry = self.parents[entry]
        elif not (isinstance(entry, ast.Subscript) and isinstance(entry.ctx, ast.Load)):
            return
        while isinstance(self.parents[entry], (ast.BoolOp, ast.IfExp)):
            entry = self.parents[entry]
        holder = self.parents[entry]
        targets = holder.targets if isinstance(holder, ast.Assign) else [getattr(holder, "target", holder)]
        used = _used_objects(self.nodes) if self.part.kind == "function" else self.spellings.used_objects
        returned = {dotted(node.value) for node in self.nodes if isinstance(node, ast.Return) and node.value}
        variables = set(filter(None, map(dotted, targets)))
        is_used = entry in used or not variables.isdisjoint(used)
        if is_used or isinstance(holder, ast.Return) or not variables.isdisjoint(returned):
            self.part.takes_modules_at[table.lineno] = is_used
            self.part.hides_imports = True

    def _deciding(self, starts: Iterable[ast.AST], last_line: int | None = None) -> set[ast.AST]:
        """The nodes that decide whether these run and with what, through the part's own variables."""
        found: set[ast.AST] = set()
        pending, seen = list(starts), set()
        while pending:
            for root in self._around(pending.pop()):
                for node in () if root in found else ast.walk(root):
                    found.add(node)
                    if isinstance(node, ast.Name) and node.id not in seen:
                        seen.add(node.id)
                        sources = self.sources.get(node.id, ())
                        pending += (each for each in sources if not last_line or each.lineno <= last_line)
        return found

    def _around(self, node: ast.AST) -> Iterator[ast.AST]:
        """The statement or clause that holds a node, and the conditions under which that runs."""
        while (parent := self.parents.get(node)) is not None:
            has_block = isinstance(parent, ast.ExceptHandler) or isinstance(getattr(parent, "body", None), list)
            if has_block and not any(isinstance(getattr(node, name, None), list) for name in ("body", "cases")):
                yield node
            if isinstance(parent, (ast.If, ast.While)):
                yield parent.test
            elif isinstance(parent, (ast.For, ast.AsyncFor)):
                yield parent.iter
            elif isinstance(parent, ast.Try) and node not in parent.body and node not in parent.finalbody:
                yield from parent.body
            if has_block and isinstance(node, ast.stmt):
                earlier = (each for each in ast.iter_child_nodes(parent) if getattr(each, "lineno", 0) < node.lineno)
                yield from (each for each in earlier if _leaves_early(each))
            node = parent
        if not isinstance(getattr(node, "body", None), list):
            yield node


def _used_objects(nodes: Iterable[ast.AST]) -> set[ast.AST | str]:
    """The expressions that are asked for a public attribute, and their spellings."""
    used: list[ast.AST] = []
    for node in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load) and not node.attr.startswith("_"):
            used.append(node.value)
        elif isinstance(node, ast.Call) and dotted(node.func) == "getattr" and len(node.args) > 1:
            is_private = isinstance(name := node.args[1], ast.Constant) and str(name.value).startswith("_")
            used += [] if is_private else node.args[:1]
    return {*used, *map(dotted, used)}


def _leaves_early(node: ast.AST) -> bool:
    exits = (ast.Return, ast.Continue, ast.Break)
    return isinstance(node, (ast.If, ast.Try)) and any(isinstance(each, exits) for each in ast.walk(node))


def _chains(nodes: Iterable[ast.AST]) -> frozenset[str]:
    return frozenset(dotted(node) for node in nodes if isinstance(node, (ast.Name, ast.Attribute)))


def _imports_in_texts(nodes: Iterable[ast.AST]) -> Iterator[Import]:
    texts = (str(node.value) for node in nodes if isinstance(node, ast.Constant))
    trees = (tree_of(dedent(text).encode(errors="replace")) for text in texts if "import " in text)
    for node in (node for tree in trees if tree for node in ast.walk(tree)):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            yield from (each._replace(bound="") for each in imports_in(node))
