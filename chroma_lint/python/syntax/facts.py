"""The facts of one definition, from Python's own syntax tree."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Iterable
from typing import Any

from chroma_lint.engine.source import (
    ANY_NAME,
    CALLED,
    COMPUTED_COMMAND,
    CONSTRUCTORS,
    ELEMENTS,
    LOOK,
    OWN_OBJECT,
    WHOLE,
    Facts,
    Handling,
    Import,
)
from chroma_lint.python.syntax import hidden_code, known
from chroma_lint.python.syntax.loader_calls import also_loaded_by, modules_of_filters
from chroma_lint.python.syntax.module_table import keys_taken, may_give_any_module
from chroma_lint.python.syntax.operands import lets_operand_out
from chroma_lint.python.syntax.private_names import with_mangled
from chroma_lint.python.syntax.scan import MAY_LOAD
from chroma_lint.python.syntax.shapes import (
    FUNCTIONS,
    assigned_through_object,
    assigns_any_attribute,
    attribute_values,
    classes_in,
    dotted,
    extends_a_property,
    is_attribute_table,
    is_module_table,
    last_name,
    may_start_python,
    names_of_value,
    replaces_a_path,
    sets_code_by_name,
    subject_of_class,
    writes_no_file,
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


class _Reader:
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

    @property
    def changes_an_argument(self) -> bool:
        return not self._changed.isdisjoint(self._parameters[1:])

    def names_bound(self) -> set[str]:
        return {*self._locals, *self._bound_inside, *(each.bound for each in self.imports)}

    def note_module_table(self, node: ast.stmt) -> None:
        if "sys" in self.variables:
            self.runs_text = self.runs_text or may_give_any_module(node)
            for key in keys_taken(node):
                self._load(key, only_looks_up=True)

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

    def each(self, nodes: Iterable[ast.AST | None], use: int) -> None:
        for node in nodes:
            if node is not None:
                self.visit(node)
                if use:
                    self._mark(node, use)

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

    def _compare(self, node: ast.Compare) -> None:
        is_by_identity = all(isinstance(operator, (ast.Is, ast.IsNot)) for operator in node.ops)
        for operand in (node.left, *node.comparators):
            (self._look_at if is_by_identity else self.visit)(operand)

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

    def _subscript(self, node: ast.Subscript) -> None:
        self.each([node.value], LOOK if type(node.ctx) is ast.Load else WHOLE)
        self._changed.update(() if type(node.ctx) is ast.Load else [dotted(node.value).partition(".")[0]])
        self.each([node.slice], WHOLE if type(node.ctx) is ast.Store else LOOK)
        self.alters.update([ANY_NAME] if type(node.ctx) is not ast.Load and is_attribute_table(node.value) else ())
        if type(node.ctx) is ast.Load and is_module_table(node.value):
            self._load(node.slice, only_looks_up=True)

    def _load(self, name: ast.expr, *, only_looks_up: bool) -> None:
        if isinstance(name, ast.Constant):
            self.imports.append(Import("", str(name.value)))
        elif isinstance(name, ast.Name) and name.id == "__name__":
            self.sees_own_module = True
        elif only_looks_up:
            self.runs_text = True
        else:
            self.computes_imports = True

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
