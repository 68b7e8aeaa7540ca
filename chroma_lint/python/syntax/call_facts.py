"""What a call adds to the facts of its definition."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterable

from chroma_lint.engine.source import (
    ANY_NAME,
    CALLED,
    CONSTRUCTORS,
    ELEMENTS,
    LOOK,
    WHOLE,
    Import,
)
from chroma_lint.python.syntax import hidden_code, known
from chroma_lint.python.syntax.gathered import Gathered
from chroma_lint.python.syntax.loader_calls import also_loaded_by, modules_of_filters
from chroma_lint.python.syntax.scan import MAY_LOAD
from chroma_lint.python.syntax.shapes import (
    assigned_through_object,
    assigns_any_attribute,
    classes_in,
    dotted,
    is_attribute_table,
    last_name,
    names_of_value,
    replaces_a_path,
    subject_of_class,
    writes_no_file,
)


class CallReader(Gathered, ABC):
    @abstractmethod
    def visit(self, node: ast.AST) -> None: ...

    def each(self, nodes: Iterable[ast.AST | None], use: int) -> None:
        for node in nodes:
            if node is not None:
                self.visit(node)
                if use:
                    self._mark(node, use)

    def _ask(self, holder: ast.expr, attribute: str) -> None:
        if attribute in known.SEE_EVERY_NAME or attribute == "__class__":
            self.visit(holder)
            return
        self._look_at(holder)
        if not isinstance(holder, (ast.Name, ast.Attribute)):
            self._aliased.update(names_of_value(holder))
        if isinstance(holder, ast.Name):
            self._asked.setdefault(holder.id, set()).add(attribute)

    def _look_at(self, node: ast.expr) -> None:
        """For a use that gives the value no other name."""
        if isinstance(node, ast.Name):
            self.variables.add(node.id)
        else:
            self.visit(node)

    def _call(self, node: ast.Call) -> None:
        callee, name = node.func, last_name(node)
        self.calls.add(name)
        self._writing_calls.update(() if writes_no_file(node) else [name])
        if replaces_a_path(node):
            self.calls.add("rename")
            self._writing_calls.add("rename")
        self.runs_text = self.runs_text or name in known.FIND_ANY_OBJECT
        if name == "isinstance":
            self._classes_asked.update(classes_in(node.args[1]) if len(node.args) == 2 else [ANY_NAME])
        self.each(hidden_code.conditions_of(node), LOOK)
        subject = subject_of_class(callee)
        self.builds_a_like = self.builds_a_like or (subject is not None and dotted(subject) != self._own)
        self.attributes.update(known.ASKED_BY.get(name, ()) if name != "replace" or node.keywords else ())
        self.each([each.value for each in node.keywords if each.arg == "file"], WHOLE)
        if (spelt := assigned_through_object(node)) is not None:
            self._store(node.args[0], spelt)
            self._ask(node.args[0], spelt)
            if not self._is_constructor:
                self.attributes.add("__setattr__")
                self.alters.add(spelt)
                self.each(node.args[:1], WHOLE)
            self.each(node.args[2:], WHOLE)
            return
        self.imports += [Import("", module) for module in modules_of_filters(node)]
        if MAY_LOAD.search(name):
            first = [*node.args, *(each.value for each in node.keywords)][:1]
            self.strings.update(
                word for each in first if type(word := getattr(each, "value", None)) is str and word.isidentifier()
            )
        is_plain, spelt_callee = isinstance(callee, ast.Name), dotted(callee).removeprefix("builtins.")
        if is_plain:
            self.variables.add(name)
            # It may be a list's `append`. `super()` hands the method's own object on to other methods.
            self._bare.add(self._own if name == "super" else name)
            self._let_out.update({name: WHOLE} if name in self._parameters else {})
        else:
            self.each([callee], LOOK if isinstance(callee, ast.Attribute) else WHOLE)
        if isinstance(callee, ast.Attribute):
            self._method_call(callee, node.args)
        if is_plain and name == "isinstance" and len(node.args) == 2 and not node.keywords:
            # No method of the class runs.
            self._look_at(node.args[0])
            self.each([] if isinstance(node.args[1], ast.Name) else node.args[1:], LOOK)
            return
        built_in = name if is_plain and name not in self._shadowed else ""
        use = LOOK if built_in in known.ONLY_LOOK else ELEMENTS if built_in in known.GIVE_ELEMENTS else WHOLE
        literals = [each.value if isinstance(each, ast.Constant) else None for each in node.args[:2]]
        self.attributes.update(each for each in literals[:1] if name == "methodcaller" and isinstance(each, str))
        if is_plain and name in known.TAKE_A_NAME and len(literals) == 2:
            if isinstance(literals[1], str):
                self.attributes.add(literals[1])
                self.dotted.add(f"{dotted(node.args[0])}.{literals[1]}")
                self._members[literals[1]], use = WHOLE, ELEMENTS
                if name in ("setattr", "delattr"):
                    self._store(node.args[0], literals[1])
                else:
                    self._ask(node.args[0], literals[1])
                    self._mark(node.args[0], use)
                    self.each(node.args[2:], WHOLE)
                    return
            else:
                self.computes_names = True
                if name in ("setattr", "delattr"):
                    self._writes_names = True
                    self._store(node.args[0], ANY_NAME)
        elif node.args and (name in known.LOADERS or spelt_callee == "sys.modules.get"):
            self._load(node.args[0], only_looks_up=name == "get")
            if isinstance(literals[0], str):
                others = also_loaded_by(node, literals[0])
                self.imports += [Import("", each) for each in others or ()]
                self.computes_imports = self.computes_imports or others is None
        elif is_plain and name == "globals":
            self.sees_own_module = True
        elif name in known.RUN_ANYTHING:
            self.computes_imports = True
        elif spelt_callee in known.RUN_CODE or spelt_callee.partition(".")[0] in known.RUN_TEXT:
            self.runs_text = True
        elif name in known.SEE_EVERY_NAME:
            self.computes_names = True
            self._writes_names = self._writes_names or name in known.WRITE_ANY_NAME
        elif assigns_any_attribute(node):
            self.computes_names = self._writes_names = True
            self.alters.add(ANY_NAME)
        elif is_plain and name == "type":
            self.attributes.update(CONSTRUCTORS)
        # These may give back an argument itself, or hold it.
        self.each(node.args, WHOLE if built_in in ("min", "max") and len(node.args) > 1 else use)
        self.each([each.value for each in node.keywords], WHOLE if built_in in known.GIVE_ELEMENTS else use)

    def _method_call(self, method: ast.Attribute, arguments: list[ast.expr]) -> None:
        holder, name = method.value, method.attr
        is_on_itself = isinstance(holder, ast.Call) or any(
            getattr(each, "id", None) == self._own for each in arguments[:1]
        )
        # What a constructor assigns to its own object isn't among its facts.
        builds_again = name in ("__init__", "__post_init__") and self._depth == 1 and not self._is_constructor
        sets_any = builds_again or (name in ("__init__", "__setattr__", "__delattr__") and not is_on_itself)
        is_inherited = isinstance(holder, ast.Call) and last_name(holder) == "super" and not self._sets_by_itself
        sets_any = sets_any or (is_inherited and name in ("__setattr__", "__delattr__"))
        changes_itself = (builds_again and is_on_itself) or (is_inherited and (sets_any or name in known.MUTATORS))
        self._let_out.update({self._own: WHOLE} if changes_itself else {})
        self._mark(holder, WHOLE if name in known.MUTATORS or sets_any else CALLED)
        self._changed.update([dotted(holder).partition(".")[0]] if name in known.MUTATORS else ())
        if sets_any or (name in known.MUTATORS and is_attribute_table(holder)):
            self.computes_names = self._writes_names = True
            self.alters.add(ANY_NAME)
