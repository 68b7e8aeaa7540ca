"""What has been gathered from a definition so far, and the facts that it adds up to."""

from __future__ import annotations

import ast

from chroma_lint.engine.source import (
    ANY_NAME,
    CALLED,
    ELEMENTS,
    LOOK,
    OWN_OBJECT,
    WHOLE,
    Facts,
    Handling,
    Import,
)
from chroma_lint.python.syntax import known
from chroma_lint.python.syntax.shapes import (
    dotted,
    last_name,
)


class Gathered:
    def __init__(self, shadowed: frozenset[str]) -> None:
        self._shadowed = known.ONLY_LOOK | known.GIVE_ELEMENTS if "*" in shadowed else shadowed
        self.renames_its_module = "__name__" in shadowed
        self.variables: set[str] = set()
        self.attributes: set[str] = set()
        self.calls: set[str] = set()
        self._writing_calls: set[str] = set()
        self.stores: set[str] = set()
        self.rebinds: set[str] = set()
        self.alters: set[str] = set()
        self.of_the_class: set[str] = set()
        """The attributes of its class that it assigns. A local may have the same name."""
        self.strings: set[str] = set()
        self.dotted: set[str] = set()
        self._classes_asked: set[str] = set()
        self.imports: list[Import] = []
        self.computes_names = self.computes_imports = self.sees_own_module = self.is_decorated = False
        self.runs_text = self.has_state = self._writes_names = False
        self.builds_a_like = False
        """It calls the class of another object, which may be a library's."""
        self.header_end = 0
        self.inner_classes: list[str] = []
        self.declares_fields = False
        """A library may build what the annotation of a class's attribute names."""
        self._let_out: dict[str, int] = {}
        """By variable. `_members` has the same for attributes."""
        self._members: dict[str, int] = {}
        self._sources: dict[str, list[tuple[ast.expr, int]]] = {}
        """What each variable was assigned from: a value, or its elements."""
        self._asked: dict[str, set[str]] = {}
        """The attributes that follow each variable."""
        self._bare: set[str] = set()
        """The variables that are used other than for an attribute."""
        self._aliased: set[str] = set()
        self._changed: set[str] = set()
        """The variables whose values, or parts of them, it changes itself."""
        self._parameters: list[str] = []
        self._locals: set[str] = set()
        self._bound_inside: set[str] = set()
        """The variables of its inner functions and comprehensions."""
        self._in_header: set[str] = set()
        self._only_in_decorators: set[str] = set()
        self._assigned_below: set[str] = set()
        """The variables for which it assigns an attribute of an attribute."""
        self._declared_outer: set[str] = set()
        self._depth = 0
        self._own = ""
        self._is_constructor = self._is_static = self._gets_its_class = False
        self._sets_by_itself = False
        """What it does to its own object is a new object's matter, or is among the facts of the code that runs it."""

    @property
    def changes_an_argument(self) -> bool:
        return not self._changed.isdisjoint(self._parameters[1:])

    def names_bound(self) -> set[str]:
        return {*self._locals, *self._bound_inside, *(each.bound for each in self.imports)}

    def facts(self) -> Facts:
        pending = list(self._let_out)
        settled: dict[str, int] = {}
        while pending:
            name = pending.pop()
            if settled.get(name, LOOK) < (use := self._let_out[name]):
                settled[name] = use
                for source, through in self._sources.get(name, ()):
                    pending += self._mark(source, min(use, through))
        own_locals = self._locals - self._declared_outer - self._in_header - {each.bound for each in self.imports}
        uses = [*self._members.items(), *(pair for pair in self._let_out.items() if pair[0] not in own_locals)]
        uses += [(OWN_OBJECT, WHOLE)] if self._let_out.get(self._own) == WHOLE else []
        sees_locals = self.runs_text or not self.calls.isdisjoint(("locals", "vars"))
        asked = {
            name: self._asked.get(name, set())
            for name in self._parameters
            if name not in self._bare and not sees_locals
        }
        local_names = self._locals | self._bound_inside if self._classes_asked else ()
        handled = ((name, self._let_out.get(name, LOOK)) for name in self._parameters if not sees_locals)
        return Facts(
            frozenset(self.variables - own_locals),
            frozenset(self.attributes),
            frozenset(self.calls),
            frozenset(self.stores),
            frozenset(self.rebinds - own_locals | self.of_the_class),
            frozenset(name for name, use in uses if use == WHOLE),
            frozenset(name for name, use in uses if use == ELEMENTS),
            frozenset(self.strings),
            tuple(self.imports),
            self.computes_names,
            self.computes_imports,
            self.is_decorated,
            self.header_end,
            runs_text=self.runs_text,
            sees_own_module=self.sees_own_module,
            dotted=frozenset(
                each for each in self.dotted if each[0] != "." and each.partition(".")[0] not in own_locals
            ),
            parameters=tuple(
                Handling(name, use, frozenset(asked[name]) if name in asked else None)
                for name, use in handled
                if use != WHOLE
            ),
            only_in_decorators=frozenset(self._only_in_decorators),
            own_attributes=frozenset(asked.get(self._own, ())) if self._own in asked or self._is_static else None,
            alters=frozenset(self.alters),
            called_on=frozenset(name for name, use in uses if use == CALLED),
            only_reads_names=not self._writes_names and self.attributes.isdisjoint(known.WRITE_ANY_NAME),
            has_state=self.has_state,
            assigns_below=frozenset(self._assigned_below - own_locals),
            changes_a_global=not self._changed.isdisjoint(self.variables - own_locals),
            aliased=frozenset(self._aliased - own_locals),
            handed_on=frozenset(name for name in self._bare - own_locals if self._let_out.get(name) == WHOLE),
            reading_calls=frozenset(self.calls - self._writing_calls),
            classes_asked=frozenset(
                ANY_NAME if each.partition(".")[0] in local_names else each for each in self._classes_asked
            ),
        )

    def _mark(self, node: ast.AST, use: int) -> list[str]:
        """Notes that an expression's value gets out of sight, and gives the variables that it may come from."""
        if isinstance(node, ast.Name):
            self._let_out[node.id] = max(use, self._let_out.get(node.id, LOOK))
            return [node.id]
        if isinstance(node, ast.Attribute):
            self._members[node.attr] = max(use, self._members.get(node.attr, LOOK))
            return self._mark(node.value, use) if node.attr in known.STAND_FOR_THEIR_HOLDER else []
        if isinstance(node, ast.Call) and dotted(node.func) == "type":
            self._members["__class__"] = max(use, self._members.get("__class__", LOOK))
        if isinstance(node, (ast.Await, ast.NamedExpr)):
            return self._mark(node.value, use)
        parts: list[ast.expr] = []
        if isinstance(node, (ast.IfExp, ast.BoolOp)):
            parts = node.values if isinstance(node, ast.BoolOp) else [node.body, node.orelse]
            return [name for part in parts for name in self._mark(part, use)]
        if isinstance(node, (ast.Subscript, ast.Starred)):
            parts = [node.value]
        elif isinstance(node, ast.BinOp):
            parts = [node.left, node.right]
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            parts = [node.func.value]
        elif isinstance(node, ast.Call) and last_name(node) in known.GIVE_ELEMENTS:
            parts = node.args
        return [name for part in parts for name in self._mark(part, min(use, ELEMENTS))]

    def _store(self, holder: ast.expr, name: str) -> None:
        self.attributes.add(name)
        if isinstance(holder, ast.Name) and holder.id == self._own:
            self.stores.update(() if self._is_constructor else (name, OWN_OBJECT))
            self.of_the_class.update([name] if self._gets_its_class else ())
            return
        self.stores.add(name)
        self.alters.add(name)
        self._mark(holder, WHOLE)
        self._changed.add(dotted(holder).partition(".")[0])
        if isinstance(holder, ast.Name):
            self.rebinds.add(holder.id)
        elif last_name(holder) in ("__class__", "type"):
            self.of_the_class.add(name)
        elif root := dotted(holder).partition(".")[0]:
            self._assigned_below.add(root)

    def _load(self, name: ast.expr, *, only_looks_up: bool) -> None:
        if isinstance(name, ast.Constant):
            self.imports.append(Import("", str(name.value)))
        elif isinstance(name, ast.Name) and name.id == "__name__":
            self.sees_own_module = True
        elif only_looks_up:
            self.runs_text = True
        else:
            self.computes_imports = True
