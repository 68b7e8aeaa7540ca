"""The facts of one definition, from Python's own syntax tree."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection
from typing import Any

from chroma_lint.engine.source import (
    ANY_NAME,
    COMPUTED_COMMAND,
    CONSTRUCTORS,
    ELEMENTS,
    LOOK,
    WHOLE,
    Facts,
    Import,
)
from chroma_lint.python.syntax import hidden_code, known
from chroma_lint.python.syntax.call_facts import CallReader
from chroma_lint.python.syntax.module_table import keys_taken, may_give_any_module
from chroma_lint.python.syntax.operands import lets_operand_out
from chroma_lint.python.syntax.private_names import with_mangled
from chroma_lint.python.syntax.shapes import (
    FUNCTIONS,
    attribute_values,
    dotted,
    extends_a_property,
    is_attribute_table,
    is_module_table,
    last_name,
    may_start_python,
    names_of_value,
    sets_code_by_name,
    subject_of_class,
)
from chroma_lint.python.syntax.singletons import only_filled


def facts_of(node: ast.stmt, shadowed: frozenset[str], classes: Collection[str], *, in_class: bool) -> Facts:
    """For a class, those of its header. Functions and classes in a block have facts of their own.

    `shadowed` are the names that the code around it binds, and that so mean no built-in function. `classes` are those
    around it.
    """
    facts = _read(node, reader := _Reader(shadowed), in_class=in_class)
    own = reader.names_bound() & (known.ONLY_LOOK | known.GIVE_ELEMENTS) & facts.calls
    facts = _read(node, _Reader(shadowed | own), in_class=in_class) if own else facts
    return with_mangled(facts, {*classes, *reader.inner_classes})


def _read(node: ast.stmt, reader: _Reader, *, in_class: bool) -> Facts:
    if isinstance(node, FUNCTIONS):
        reader.function(node, in_class=in_class)
        reader.note_module_table(node)
        fills = only_filled(node) if reader.stores else frozenset()
        takes_operand = in_class and node.name in known.TAKE_OPERANDS
        changes_operand = takes_operand and (reader.changes_an_argument or lets_operand_out(node))
        return reader.facts()._replace(
            fills=fills,
            called_when_defined=hidden_code.called_when_defined(node),
            annotations=hidden_code.named_by_annotations(node),
            changes_unseen=changes_operand
            or reader.builds_a_like
            or (reader.computes_names and sets_code_by_name(node)),
            of_its_class=frozenset(reader.of_the_class),
        )
    if isinstance(node, ast.ClassDef):
        reader.decorators(node.decorator_list, node.name)
        reader.each([*node.bases, *(each.value for each in node.keywords)], WHOLE)
    else:
        reader.declares_fields = in_class
        reader.visit(node)
        reader.note_module_table(node)
        return reader.facts()._replace(may_run_code=reader.renames_its_module or hidden_code.may_run_code(node))
    return reader.facts()


class _Reader(CallReader):
    def function(self, node: ast.FunctionDef | ast.AsyncFunctionDef, *, in_class: bool) -> None:
        self.decorators(node.decorator_list, node.name)
        in_decorators, self.variables = self.variables, hidden_code.named_by_lambdas(node.decorator_list)
        self.each([node.returns] if self.is_decorated else [], LOOK)
        parameters = self._signature(node.args)
        defaults = (*node.args.defaults, *node.args.kw_defaults)
        self.has_state = not all(isinstance(each, known.HOLD_NO_STATE) for each in defaults)
        if node.name == "__init__":  # An injector builds what its annotations name.
            annotations = (each.annotation for each in (*node.args.args, *node.args.kwonlyargs))
            self.each([part for each in annotations for part in hidden_code.with_quoted(each)], LOOK)
        self.each(hidden_code.calls_in_annotations(hidden_code.annotations_of(node)), LOOK)
        self._in_header = self.variables | in_decorators
        self._locals.update(parameters)
        self._parameters = parameters
        self.attributes.update(parameters if node.name.startswith("test") else ())  # They name fixtures.
        self._is_static = in_class and "staticmethod" in in_decorators
        if in_class and parameters and not self._is_static:
            self._own, self._is_constructor = parameters[0], node.name in CONSTRUCTORS
            self._sets_by_itself = self._is_constructor or node.name in ("__setattr__", "__delattr__")
            is_implied = self._own == "cls" or node.name in ("__new__", "__init_subclass__", "__class_getitem__")
            self._gets_its_class = is_implied or "classmethod" in in_decorators
            if "classmethod" in in_decorators:
                self._is_constructor = False
                self.attributes.update(CONSTRUCTORS)
        self.header_end = max(node.lineno, node.body[0].lineno - 1)
        self._depth = 1
        self.each(node.body, LOOK)
        self._only_in_decorators = in_decorators - self.variables
        self.variables |= in_decorators

    def decorators(self, nodes: list[ast.expr], owner: str) -> None:
        for node in nodes:
            if dotted(node) not in known.DECLARATIONS and not extends_a_property(node, owner):
                self.is_decorated = True
                self.calls.add(last_name(node))
            self.visit(node)

    def note_module_table(self, node: ast.stmt) -> None:
        if "sys" in self.variables:
            self.runs_text = self.runs_text or may_give_any_module(node)
            for key in keys_taken(node):
                self._load(key, only_looks_up=True)

    def visit(self, node: ast.AST) -> None:
        handler = _HANDLERS.get(type(node))
        if handler is not None:
            handler(self, node)
            return
        for name in node._fields:
            child = getattr(node, name)
            for each in child if type(child) is list else (child,):
                if isinstance(each, ast.AST) and each._fields:
                    self.visit(each)

    def _name(self, node: ast.Name) -> None:
        if type(node.ctx) is ast.Load:
            self.variables.add(node.id)
            self._bare.add(node.id)
            # Handed on, it may be called with any name.
            self.computes_names = self.computes_names or node.id in known.TAKE_A_NAME
            self._writes_names = self._writes_names or node.id in known.WRITE_ANY_NAME
            self.computes_imports = self.computes_imports or node.id in known.LOADERS
        else:
            (self._locals if self._depth == 1 else self._bound_inside).add(node.id)

    def _constant(self, node: ast.Constant) -> None:
        if type(node.value) is str and known.NAME_OR_PATH.fullmatch(node.value) and not node.value.isidentifier():
            self.strings.add(node.value)

    def _attribute(self, node: ast.Attribute) -> None:
        holder = node.value
        if node.attr in known.NAMES_OF_A_CLASS and (subject := subject_of_class(holder)) is not None:
            self.attributes.add(node.attr)
            self._look_at(subject)
            return
        self._ask(holder, node.attr)
        self.dotted.add(dotted(node))
        self.runs_text = self.runs_text or node.attr in known.FIND_ANY_OBJECT
        self.computes_names = self.computes_names or node.attr in known.SEE_EVERY_NAME
        if node.attr in known.SEE_EVERY_NAME or node.attr in known.MUTATORS:
            self._mark(holder, WHOLE)
        if type(node.ctx) is not ast.Load:
            self._store(holder, node.attr)
        elif node.attr in ("__class__", "__subclasses__"):
            self.attributes.update((node.attr, *CONSTRUCTORS))
        elif not (
            node.attr in CONSTRUCTORS and isinstance(holder, ast.Call)
        ):  # `super().__init__` comes with the class
            self.attributes.add(node.attr)

    def _compare(self, node: ast.Compare) -> None:
        is_by_identity = all(isinstance(operator, (ast.Is, ast.IsNot)) for operator in node.ops)
        for operand in (node.left, *node.comparators):
            (self._look_at if is_by_identity else self.visit)(operand)

    def _subscript(self, node: ast.Subscript) -> None:
        self.each([node.value], LOOK if type(node.ctx) is ast.Load else WHOLE)
        self._changed.update(() if type(node.ctx) is ast.Load else [dotted(node.value).partition(".")[0]])
        self.each([node.slice], WHOLE if type(node.ctx) is ast.Store else LOOK)
        self.alters.update([ANY_NAME] if type(node.ctx) is not ast.Load and is_attribute_table(node.value) else ())
        if type(node.ctx) is ast.Load and is_module_table(node.value):
            self._load(node.slice, only_looks_up=True)

    def _assign(self, node: ast.Assign | ast.AnnAssign | ast.NamedExpr) -> None:
        if isinstance(node, ast.AnnAssign) and self.declares_fields:
            self.each(hidden_code.with_quoted(node.annotation), LOOK)
        elif isinstance(node, ast.AnnAssign):
            self.each(hidden_code.calls_in_annotations([node.annotation]), LOOK)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            if node.value is not None:
                self._bind(target, node.value, WHOLE)
        self.each([node.value], LOOK)

    def _bind(self, target: ast.expr, source: ast.expr, through: int) -> None:
        if isinstance(target, (ast.Tuple, ast.List)):
            for element in target.elts:
                self._bind(element, source, ELEMENTS)
            return
        self.visit(target)
        if isinstance(target, ast.Name) and self._depth and target.id not in self._declared_outer:
            self._sources.setdefault(target.id, []).append((source, through))
            self._aliased.update(names_of_value(source))
        else:
            self._mark(source, through)

    def _augmented(self, node: ast.AugAssign) -> None:
        self.each([node.target, node.value], WHOLE)
        self.variables.update([node.target.id] if isinstance(node.target, ast.Name) else ())

    def _loop(self, node: ast.For | ast.AsyncFor) -> None:
        self._bind(node.target, node.iter, ELEMENTS)
        self.each([node.iter, *node.body, *node.orelse], LOOK)

    def _with_item(self, node: ast.withitem) -> None:
        self.visit(node.context_expr)
        if node.optional_vars is not None:
            self._bind(node.optional_vars, node.context_expr, WHOLE)

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> None:
        self._depth += 2  # its variables are no locals of the function
        for clause in node.generators:
            self._bind(clause.target, clause.iter, ELEMENTS)
            self.each([clause.iter, *clause.ifs], LOOK)
        self.each([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt], WHOLE)
        self._depth -= 2

    def _inner(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef) -> None:
        if not self._depth and not isinstance(node, ast.Lambda):
            self.variables.add(node.name)
            return
        self._depth += 2
        self._bound_inside.update([] if isinstance(node, ast.Lambda) else [node.name])
        if isinstance(node, ast.ClassDef):
            self.inner_classes.append(node.name)
            self.each([*node.bases, *(each.value for each in node.keywords)], WHOLE)
            for value in attribute_values(node):  # They go wherever the class does.
                self._mark(value, WHOLE)
        else:
            self._bound_inside.update(self._signature(node.args))
        if isinstance(node, ast.Lambda):
            self.each([node.body], WHOLE)
        else:
            annotations = hidden_code.annotations_of(node) if isinstance(node, FUNCTIONS) else []
            self.each([*node.decorator_list, *hidden_code.calls_in_annotations(annotations), *node.body], LOOK)
        self._depth -= 2

    def _signature(self, node: ast.arguments) -> list[str]:
        self.each([*node.defaults, *node.kw_defaults], WHOLE)
        parameters = hidden_code.parameters_of(node)
        # A framework may build what an annotation names, in a handler of its own or beside a marker.
        annotations = (part for each in parameters for part in hidden_code.with_quoted(each.annotation))
        self.each([each for each in annotations if self.is_decorated or isinstance(each, ast.Subscript)], LOOK)
        return [each.arg for each in parameters]

    def _match(self, node: ast.Match) -> None:
        self.each([node.subject], WHOLE)
        self.each(node.cases, LOOK)

    def _class_pattern(self, node: ast.MatchClass) -> None:
        self.attributes.update(node.kwd_attrs)
        self._members.update(dict.fromkeys(node.kwd_attrs, WHOLE))
        self.computes_names = self.computes_names or bool(node.patterns)
        self.each([node.cls, *node.patterns, *node.kwd_patterns], LOOK)

    def _outer(self, node: ast.Global | ast.Nonlocal) -> None:
        self._declared_outer.update(node.names)
        self.variables.update(node.names)
        self.stores.update(node.names)
        self.rebinds.update(node.names if isinstance(node, ast.Global) else ())

    def _import(self, node: ast.Import) -> None:
        for alias in node.names:
            first = alias.name.partition(".")[0]
            self.imports.append(Import(alias.asname or first, alias.name if alias.asname else first))
            if first != alias.name and not alias.asname:
                self.imports.append(Import(alias.name, alias.name))

    def _import_from(self, node: ast.ImportFrom) -> None:
        module = "." * node.level + (node.module or "")
        self.imports += [Import(alias.asname or alias.name, module, alias.name) for alias in node.names]

    def _statement(self, node: ast.Expr) -> None:
        if type(node.value) is not ast.Constant:
            self.visit(node.value)

    def _gives(self, node: ast.Return | ast.Yield | ast.YieldFrom) -> None:
        self.each([node.value], WHOLE)

    def _raise(self, node: ast.Raise) -> None:
        self.each([node.exc, node.cause], WHOLE)

    def _binary(self, node: ast.BinOp) -> None:
        self.each([node.left, node.right], WHOLE if isinstance(node.op, known.COMPOSE) else LOOK)

    def _sequence(self, node: ast.List | ast.Tuple | ast.Set) -> None:
        self.each(node.elts, WHOLE)
        self.strings.update([COMPUTED_COMMAND] if may_start_python(node.elts) else ())

    def _formatted(self, node: ast.JoinedStr) -> None:
        self.each(node.values, LOOK)
        self.strings.update([COMPUTED_COMMAND] if may_start_python(node.values) else ())

    def _mapping(self, node: ast.Dict) -> None:
        self.each([*node.keys, *node.values], WHOLE)


_HANDLERS: dict[type, Callable[[_Reader, Any], None]] = {
    ast.Name: _Reader._name,
    ast.Raise: _Reader._raise,
    ast.BinOp: _Reader._binary,
    ast.Constant: _Reader._constant,
    ast.Attribute: _Reader._attribute,
    ast.Subscript: _Reader._subscript,
    ast.Call: _Reader._call,
    ast.Compare: _Reader._compare,
    ast.AugAssign: _Reader._augmented,
    ast.withitem: _Reader._with_item,
    ast.Import: _Reader._import,
    ast.ImportFrom: _Reader._import_from,
    ast.Expr: _Reader._statement,
    ast.Match: _Reader._match,
    ast.MatchClass: _Reader._class_pattern,
    ast.Dict: _Reader._mapping,
    ast.JoinedStr: _Reader._formatted,
    **dict.fromkeys((ast.Assign, ast.AnnAssign, ast.NamedExpr), _Reader._assign),
    **dict.fromkeys((ast.For, ast.AsyncFor), _Reader._loop),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), _Reader._comprehension),
    **dict.fromkeys((*FUNCTIONS, ast.Lambda, ast.ClassDef), _Reader._inner),
    **dict.fromkeys((ast.Global, ast.Nonlocal), _Reader._outer),
    **dict.fromkeys((ast.Return, ast.Yield, ast.YieldFrom), _Reader._gives),
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), _Reader._sequence),
}
