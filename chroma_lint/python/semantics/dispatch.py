"""Python, as the engine asks for it: each operation goes to the module that gives it its meaning."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial

from chroma_lint.engine import ir, libraries, originals
from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.exceptions import Context
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.footprint import Footprint
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.joins import may_be_missing
from chroma_lint.engine.keepers import kept_with_base
from chroma_lint.engine.leftovers import Leftover
from chroma_lint.engine.overtaking import Overtaking
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    Arguments,
    Bound,
    Cause,
    Const,
    Function,
    Items,
    Module,
    Native,
    Obj,
    Scope,
    Text,
    Unknown,
    Value,
    options,
    string,
)
from chroma_lint.python.semantics import (
    assigning,
    attributes,
    binding,
    classes,
    coroutines,
    decorators,
    dropping,
    effects,
    errors,
    handed_names,
    hooks,
    inheriting,
    library_bases,
    library_state,
    named_code,
    operators,
    public_parts,
    seldom_raised,
    sequences,
    stars,
    subscripts,
)
from chroma_lint.python.semantics.builtins import collection_methods
from chroma_lint.python.semantics.builtins.types import BuiltinTable
from chroma_lint.python.semantics.delays import Delays
from chroma_lint.python.semantics.ignored import note_ignored
from chroma_lint.python.semantics.importing import Imports
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.library import Library, Models
from chroma_lint.python.semantics.objects import (
    ENTRY,
    Class,
    ClassScope,
    Descriptor,
    External,
    Instance,
    Modelled,
    Subscripted,
    lacks_protocols,
    unwrap,
)
from chroma_lint.python.semantics.turns import Turns
from chroma_lint.python.semantics.wrapping import run
from chroma_lint.python.syntax.known import MUTATORS
from chroma_lint.system import temporary
from chroma_lint.system.environment import Environment
from chroma_lint.system.process import Process

MAX_CHARACTERS = 64


class PythonSemantics(Python):
    def __init__(self, it: Interpreter, process: Process, models: Models) -> None:
        self.it = it
        self.process = process
        it.outside.elsewhere = partial(inheriting.without_patches, self)
        it.language = self
        self.library = Library(self, models)
        self.builtins = BuiltinTable(self)
        self.imports = Imports(self)
        self.overtaking = Overtaking(it, process.environment, has_threads=True)
        self.delays = Delays(it)
        it.outside.variable_set = partial(handed_names.note_variable, self)
        self.turns = Turns(it, runs_tests=process.circumstances.world != "production")

    def lookup(self, target: Value, name: str) -> Value:
        return attributes.lookup(self, target, name)

    def is_handled(self, exception: Value, *, by_name: bool) -> bool:
        return errors.is_handled(self, exception, by_name=by_name)

    def special(self, value: Value, name: str) -> Value | None:
        cls = value.cls if type(value) is Instance else value.metaclass if type(value) is Class else None
        if cls is None or (declared := cls.own(name)) is MISSING:
            return None
        return attributes.bind(self, declared, value, cls)

    def fail(self, kind: str | Class, reason: str, *, certain: bool = False, lost: bool = False) -> Unknown:
        return errors.fail(self, kind, reason, certain=certain, lost=lost)

    def unless_raised(self, action: Callable[[], Value], kind: str = "Exception") -> Value:
        return errors.unless_raised(self, action, kind)

    # The engine's interface.

    def truth(self, value: Value) -> bool | None:
        if type(value) is Const:
            return bool(value.value)
        if type(value) is Instance:
            if (method := self.special(value, "__bool__") or self.special(value, "__len__")) is not None:
                return self._truth_by(method)
            return True if unwrap(value) is value else self.it.truth(unwrap(value))
        if isinstance(value, Seq):
            items = sequences.as_it_is_now(self, value).items
            return bool(items.known) or (False if items.rest is None else None)
        if isinstance(value, Table):
            if type(value) is Table and any(
                slot in value.keys and not held.is_open for slot, held in value.slots.items()
            ):
                return True
            entries = value.entries()
            if isinstance(value, Environment) or any(not may_be_missing(entry) for _, entry in entries):
                return True
            return None if entries or value.others() is not None else False
        if type(value) is External:
            last = value.name.rpartition(".")[2]
            return value.is_imported or last[:1].isupper() or value.name in self.library.functions or None
        return value.truth(self) if isinstance(value, Modelled) else value is not MISSING

    def _truth_by(self, method: Value) -> bool | None:
        try:
            return self.it.truth(self.it.apply(method))
        except Raised:
            return None

    def to_text(self, value: Value) -> Value:
        if type(value) is Const:
            return value if type(value.value) is str else Const(str(value.value), value.origin)
        if isinstance(value, (Text, Unknown)):
            return value
        if isinstance(method := self.special(value, "__format__"), Bound) and leads_to(method.function, self.it.wanted):
            libraries.may_call(self.it, [method], Cause("an f-string would call it", self.it.place()))
        if (method := self.special(value, "__str__")) is not None:
            return self.it.to_text(self.it.apply(method))
        if unwrap(value) is not value:
            return self.it.to_text(unwrap(value))
        if isinstance(value, Instance) and self.builtins.cls("BaseException") in value.cls.mro:
            return self.it.apply(self.library.value("builtins._message"), value)
        if (method := self.special(value, "__repr__")) is not None:
            return self.it.to_text(self.it.apply(method))
        if isinstance(value, (Seq, Table)):
            return operators.represent(self, value)
        if isinstance(value, Modelled) and (text := value.text(self)) is not MISSING:
            return text
        if isinstance(value, Class):
            return Const(
                f"<class '{string(value.slots.get('__module__', NONE)) or 'builtins'}.{value.name}'>".replace(
                    "builtins.", ""
                )
            )
        return self.library.as_data(value) if isinstance(value, External) else self.data(value)

    def iterate(self, value: Value) -> Items:
        if isinstance(value, Seq):
            return sequences.use_up(self, value)
        if isinstance(value, Table):
            return collection_methods.table_items(self, value, lambda key, _: key)
        if isinstance(value, Generator):
            return value.drain(self.it)
        if (iterator := self.iterator_of(value)) is not value:
            if type(self.it.frame.node) is ir.Call:
                hooks.note_length_hint(self, value)
            return self.it.iterate(iterator)
        if unwrap(value) is not value:
            return self.it.iterate(unwrap(value))
        if type(value) is Instance and self.special(value, "__getitem__") is not None:
            if type(self.it.frame.node) is ir.Call:
                hooks.note_length_hint(self, value)
            return self.it.iterate(self.it.apply(self.library.value("builtins._indexing"), value))
        if isinstance(value, Modelled) and (items := value.items(self)) is not None:
            return items
        if (text := string(value)) is not None:
            if len(text) <= MAX_CHARACTERS:
                return Items(tuple(map(Const, text)))
            return Items((Const(text[0]),), self.it.unknown("the text is too long to go through", doubtful=True))
        libraries.note_use(self.it, value, "__iter__")
        self.note_inherited_use(value, "__iter__")
        if kept_with_base(value):
            return Items((), self.it.apply(attributes.get(self, value, "__iter__")))
        if lacks_protocols(value):
            return Items((), self.fail("TypeError", "it can't be iterated over"))
        return Items((), originals.may_be(self.data(value), originals.stored_in(self.it, value)))

    def iterator_of(self, value: Value) -> Value:
        if isinstance(value, Seq):
            return sequences.as_it_is_now(self, value)
        if (method := self.special(value, "__iter__") or self.special(value, "__aiter__")) is None:
            return value
        iterator = self.it.apply(method)
        if (step := self.special(iterator, "__next__") or self.special(iterator, "__anext__")) is not None:
            return self.it.apply(self.library.value("builtins._stepping"), step)
        return self.data(value) if type(unwrap(iterator)) is Instance else unwrap(iterator)

    def holder_of_global(self, name: str) -> Obj | None:
        return None

    def global_name(self, name: str) -> Value:
        module = self.it.frame.module
        if (found := self.builtins.find(name)) is not MISSING:
            return found
        if name in self.process.flags:
            return self.process.flag_as_name(name)
        if (found := stars.find(self, module, name)) is not MISSING:
            return found
        if type(self.it.frame.statement) is ir.Field:  # It may be defined by the time that a library asks.
            return Subscripted(self.library.external("typing.Optional"), self.tuple(Const(name)))
        return self.fail("NameError", f"the name {name} isn't defined", lost=True)

    def get_attribute(self, target: Value, name: str) -> Value:
        return attributes.get(self, target, self._mangled(name) if name[:2] == "__" else name)

    def set_attribute(self, target: Value, name: str, value: Value) -> None:
        assigning.put(self, target, self._mangled(name) if name[:2] == "__" else name, value)

    def _mangled(self, name: str) -> str:
        home = self._home()
        return home.mangle(name) if isinstance(home, ClassScope) else name

    def _home(self) -> Obj | None:
        """The body of the class that the running code lies in."""
        frame = self.it.frame
        return frame.scope if type(frame.scope) is ClassScope else frame.function and frame.function.home

    def get_item(self, target: Value, key: Value) -> Value:
        return subscripts.get_item(self, target, key)

    def set_item(self, target: Value, key: Value, value: Value) -> None:
        subscripts.set_item(self, target, key, value)

    def operate(self, operator: str, operands: Sequence[Value]) -> Value:
        return operators.operate(self, operator, operands)

    def make_sequence(self, kind: str, items: Items) -> Value:
        return sequences.make(self, kind, items)

    def make_mapping(self, node: ir.Mapping) -> Value:
        it, table = self.it, Table()
        for index, entry in enumerate(node.entries):
            if entry.key is not None:
                self.set_item(table, it.evaluate(entry.key), it.evaluate(entry.value))
            elif isinstance(source := it.evaluate(entry.value), Table) and not index:
                table = source.copy()
            else:
                self.builtins.merge(table, source)
        return table

    def make_function(self, node: ir.Function) -> Value:
        it = self.it
        frame = it.frame
        function = Function(node, classes.closure_of(frame.scope), it.reach.at)
        function.home = self._home()
        for parameter in node.parameters:
            if parameter.default is not None:
                function.defaults[parameter.name] = it.evaluate(parameter.default)
        return function

    def make_class(self, node: ir.Class) -> Value:
        return classes.make_class(self, node)

    def make_generator(self, function: Function, scope: Scope) -> Value:
        generator = Generator(function, scope)
        if not function.closure.module.is_model and generator.has_clean_up:
            dropping.note_holder(self.it, generator)
        # One that a test leaves unfinished cleans up at some time. Models finish those that they start.
        is_the_tests = self.it.entry.is_test and not self.it.frame.module.is_model
        may_matter = is_the_tests and leads_to(generator, self.it.wanted & self.it.reach.sites)
        if self.at_exit is not None and may_matter and generator.has_clean_up:
            self.at_exit.extend(self.it, Items((Native("close", lambda _: generator.try_closing(self.it)),)))
        return generator

    def declare_field(self, node: ir.Field) -> None:
        it = self.it
        annotations = it.frame.scope.slots.get("__annotations__")
        if not isinstance(annotations, Table):
            it.heap.write(it.frame.scope, "__annotations__", annotations := Table())
        # An annotation may be one that is never evaluated, so no handler sees it fail.
        catchers, it.catchers = it.catchers, []
        try:
            annotations.put(it, Const(node.name), it.evaluate(node.annotation))
        finally:
            it.catchers = catchers

    def decorate(self, decorator: Value, target: Value) -> Value:
        return decorators.decorate(self, decorator, target)

    def spread_keywords(self, mapping: Value, arguments: Arguments) -> None:
        binding.spread_keywords(self, mapping, arguments)

    def bind(self, function: Function, arguments: Arguments, scope: Scope) -> None:
        binding.bind(self, function, arguments, scope)

    def returned(self, function: Function, value: Value) -> Value:
        is_for_a_model = self.it.frame.module.is_model and not function.closure.module.is_model
        return coroutines.run_any(self, value) if is_for_a_model else value

    def call(self, callee: Value, arguments: Arguments) -> Value:
        if type(callee) is Function:
            home = callee.closure.module
            if home.is_model and home.name in self.library.models.leave_options_out:
                note_ignored(self, callee, arguments)
            return coroutines.start(self, callee, arguments) if callee.node.is_async else run(self, callee, arguments)
        if type(callee) is Class:
            return classes.call_class(self, callee, arguments)
        if type(callee) is External:
            return self.library.call(callee, arguments)
        if isinstance(callee, Modelled) and (result := callee.call(self, arguments)) is not MISSING:
            return result
        if type(callee) is Instance and (method := self.special(callee, "__call__")) is not None:
            return self.it.call(method, arguments)
        if type(callee) is Descriptor and callee.kind == "staticmethod":
            return self.it.call(callee.slots["__func__"], arguments)
        if type(callee) is Instance and callee.cls.foreign:
            return self.it.call(attributes.get(self, callee, "call"), arguments)
        return self.fail("TypeError", "what is called can't be called")

    def import_module(self, module: str, member: str | None) -> Value:
        return self.imports.statement(module, member)

    def import_all(self, module: str) -> None:
        stars.import_all(self, module)

    def install(self, handlers: Iterable[Value], cause: Cause, keeper: Obj | None = None) -> None:
        self.overtaking.install(handlers, cause, keeper, is_endless=True)

    def uninstall(self, keeper: Obj) -> None:
        self.overtaking.check()
        self.overtaking.end(keeper)

    def leave_running(self, given: list[Value], open_already: int | None) -> None:
        if (work := self.overtaking.leave_idle(given, open_already)) is not None:
            work.is_endless = True

    def leave_writing(self, leftover: Leftover) -> None:
        self.turns.leave_writing(leftover)

    def note_filled(self, value: Value) -> None:
        if type(value) is Instance and (hook := self.special(value, "_model_handed_out")) is not None:
            self.it.apply(hook)

    def may_pause(self, skipped: Cause) -> None:
        self.delays.pause(Unknown(skipped, doubtful=True))

    def let_threads_write(self) -> None:
        self.turns.after_statement()

    def enter(self, manager: Value) -> Context:
        return errors.enter(self, manager)

    def to_exception(self, value: Value) -> Value:
        error = self.it.each(value, lambda option: self.it.apply(option) if isinstance(option, Class) else option)
        hooks.note_error(self, error)
        errors.chain(self, error, "__context__", [frame.handling for frame in self.it.frames() if frame.handling])
        self.it.entry.raised.add(originals.objects_among([error]))
        return error

    def note_handler(self, clause: Value) -> None:
        seldom_raised.note_handler(self, clause)

    def assertion_error(self) -> Value:
        return self.error("AssertionError")

    def exception_kind(self, exception: Value) -> Hashable:
        if isinstance(exception, Unknown):
            return (Unknown, exception.lost)
        return exception.cls if isinstance(exception, Instance) else exception

    def catches(self, exception: Value, clause: Value) -> bool | None:
        return errors.catches(self, exception, clause)

    def is_callback(self, value: Value) -> bool:
        if isinstance(value, External):
            return value.targets != 0
        if isinstance(value, Modelled) and value.makes_members_up:
            return leads_to(value, self.it.reach.sites)
        return isinstance(value, (Function, Bound, Instance, Generator, Module, coroutines.Coroutine)) or (
            isinstance(value, Class) and not value.is_builtin
        )

    def entry_points(self, value: Value) -> Sequence[Value]:
        if isinstance(value, Generator):
            return [effects.Drain(value)]
        if isinstance(value, Class):
            return [value, *effects.methods(self, value, None)]
        if isinstance(value, Instance) and ENTRY in value.slots:
            return [entry for entry in options(value.slots[ENTRY]) if entry is not MISSING]
        if isinstance(value, Instance):
            return effects.entry_points(self, value)
        if isinstance(value, Module):
            return [entry for member in effects.members(value) for entry in self.entry_points(member)]
        is_only_a_holder = isinstance(value, External) and not value.targets
        return [] if isinstance(value, Native) or is_only_a_holder else [value]

    def is_meant_for_libraries(self, entry_point: Value) -> bool:
        return type(entry_point) is coroutines.Coroutine or effects.is_meant_for_libraries(self, entry_point)

    def named_code(self, values: Sequence[Value], keeper: Obj) -> Sequence[Value]:
        handed_names.note_handed(self, values)
        return named_code.named_by(self, values)

    def note_inherited_use(self, value: Value, method: str) -> None:
        library_bases.note_use(self, value, method)

    def note_call_into(self, package: str) -> None:
        handed_names.note_call_into(self, package)

    def library_state(self, footprint: Footprint) -> Iterable[tuple[Value, int]]:
        return library_state.named_by(self.library, footprint)

    def behind_names(self, values: Iterable[Value]) -> int:
        return handed_names.behind(self, values)

    def run_unnamed(self, values: Iterable[Value]) -> Iterable[Value]:
        return ()

    def hand_out(
        self, values: Iterable[Value], content: Unknown, *, overwrites: bool = False, below: bool = False
    ) -> None:
        temporary.hand_out(self.process, values, content, overwrites=overwrites, below=below)

    def is_test_code(self, path: str) -> bool:
        return self.process.is_test_code(path)

    def exhaust(self, value: Value) -> Sequence[Value]:
        found: list[Value] = []
        for option in options(coroutines.run_any(self, value)):
            if isinstance(option, Generator):
                found += option.drain(self.it).all()
            elif isinstance(option, Instance) and self.special(option, "__enter__") is not None:
                found.append((context := self.enter(option)).value)
                context.leave(None)
            else:
                found.append(option)
        return found

    def leading_parts(self, values: Sequence[Value]) -> Sequence[Value]:
        return public_parts.leading_parts(self, values)

    def is_the_projects(self, obj: Obj) -> bool:
        cls = obj.cls if type(obj) is Instance else obj
        return type(cls) is Class and cls.born >= 0

    def caches(self, member: Value) -> bool:
        return type(member) is Instance and member.cls.own("__get__") is not MISSING

    def hooks_of(self, obj: Obj) -> Iterable[Value]:
        return effects.hooks_of(self, obj) if isinstance(obj, (Instance, Class)) else ()

    def class_around(self, method: Function) -> tuple[Obj | None, bool]:
        cls = method.home.cls if type(method.home) is ClassScope else None
        return cls, cls is not None and cls.mro[-2].name == "type"

    def runs_for_a_new_object(self, member: Value) -> bool:
        """A field's description, or a method that a model has marked."""
        if type(member) in (Function, Descriptor) and isinstance(member, Obj):
            return not all(map(ir.is_spelt, dict.keys(member.slots)))
        return isinstance(member, Modelled) or (type(member) is Instance and member.cls.born < 0)

    def may_build_again(self, cls: Obj) -> bool:
        return False

    def changes_a_container(self, method: str) -> bool:
        return method in MUTATORS

    def extends_a_library(self, obj: Obj) -> bool:
        return type(obj) is Instance and effects.has_library_base(obj.cls)

    def is_built_in(self, obj: Obj) -> bool:
        return type(obj) is Class and obj.born < 0
