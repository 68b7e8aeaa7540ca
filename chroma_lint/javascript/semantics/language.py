"""JavaScript, as the engine asks for it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from chroma_lint.engine import ir
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.exceptions import Context
from chroma_lint.engine.footprint import Footprint
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.keepers import Keeper
from chroma_lint.engine.leftovers import Leftover
from chroma_lint.engine.narrowing import doubt_of
from chroma_lint.engine.source import WHOLE
from chroma_lint.engine.values import (
    MISSING,
    Arguments,
    Cause,
    Const,
    Function,
    Items,
    Obj,
    Scope,
    Text,
    Unknown,
    Value,
    current,
    options,
)
from chroma_lint.javascript.semantics import (
    calling,
    classes,
    conversions,
    effects,
    errors,
    exports,
    implicit,
    iteration,
    keyed,
    properties,
)
from chroma_lint.javascript.semantics.branching import Branching
from chroma_lint.javascript.semantics.builtins.realm import Realm
from chroma_lint.javascript.semantics.jobs import Jobs
from chroma_lint.javascript.semantics.library import Library, Models
from chroma_lint.javascript.semantics.modules import Modules
from chroma_lint.javascript.semantics.objects import (
    UNDEFINED,
    Builtin,
    Class,
    External,
    Intrinsic,
    Key,
    Modelled,
    Namespace,
    Object,
    Proxy,
    arguments_from,
    is_nullish,
    this_of,
)
from chroma_lint.javascript.semantics.operators import OPERATORS
from chroma_lint.javascript.syntax.facts import MUTATORS
from chroma_lint.project.tree import JAVASCRIPT_SUFFIXES
from chroma_lint.system import temporary
from chroma_lint.system.process import Process


class Semantics:
    nothing: Value = UNDEFINED
    binds_receiver = items_are_attributes = libraries_look_inside = loops_close_generators = True
    it: Interpreter
    process: Process
    branching: Branching
    library: Library
    realm: Realm
    globals: Object
    jobs: Jobs
    modules: Modules

    def __init__(self, it: Interpreter, process: Process, models: Models) -> None:
        self.it = it
        self.process = process
        it.language = self
        self.branching = Branching(it)
        self.library = Library(self, models)
        self.realm = Realm(self)
        self.globals = self.realm.globals
        self.jobs = Jobs(self)
        self.modules = Modules(self)

    def install(self, handlers: Iterable[Value], cause: Cause, keeper: Obj | None = None) -> None:
        self.jobs.overtaking.install(handlers, cause, keeper)

    def uninstall(self, keeper: Obj) -> None:
        self.jobs.overtaking.end(keeper)

    def leave_running(self, given: list[Value], open_already: int | None) -> None:
        self.jobs.overtaking.leave_idle(given, open_already)

    def leave_writing(self, leftover: Leftover) -> None:
        self.jobs.suspensions.leave_writing(leftover)

    def note_filled(self, value: Value) -> None:
        """Nothing is known of what a buffer holds."""

    def may_pause(self, skipped: Cause) -> None:
        """Nothing waits for a thread."""

    def let_threads_write(self) -> None:
        """There are none."""

    # Conveniences for models. All take Choices.

    @property
    def environment(self) -> Value:
        """`process.env`."""
        return self.library.attribute(self.library.external("process"), "env")

    def object(self, entries: Mapping[str, Value] | None = None) -> Object:
        made = Object()
        made.slots.update((entries or {}).items())
        return made

    def array(self, *elements: Value) -> Seq:
        return Seq("array", Items(elements))

    def native(self, name: str, run: Callable[[Arguments], Value]) -> Builtin:
        return Builtin(None, name, run)

    def get(self, target: Value, key: Key) -> Value:
        return current(self.it.each(target, lambda option: properties.get(self, option, key)))

    def put(self, target: Value, key: Key, value: Value) -> None:
        self.it.for_each(target, lambda option: properties.put(self, option, key, value))

    def entries(self, target: Value) -> list[tuple[str, Value]]:
        """The own enumerable properties that it may have. One that may be absent includes `undefined`."""
        names = dict.fromkeys(str(name) for option in options(target) for name in properties.keys(self, option))
        return [(name, self.get(target, name)) for name in names]

    def apply(self, callee: Value, *positional: Value, this: Value = UNDEFINED) -> Value:
        return current(self.it.call(current(callee), Arguments(list(positional), receiver=this)))

    def construct(self, callee: Value, *positional: Value) -> Value:
        return current(self.it.call(current(callee), Arguments(list(positional), construct=True)))

    def error(self, kind: str, message: str = "") -> Object:
        made = Object(self.get(self.realm.find(kind), "prototype"))
        made.slots["message"] = self.it.unknown(message or "it is an error's message", truth=True)
        return made

    def promise(self, value: Value) -> Value:
        return self.jobs.settled(value)

    def rejected(self, reason: Value) -> Value:
        return self.jobs.settled(reason, is_fulfilled=False)

    def wait(self, value: Value) -> Value:
        return current(self.jobs.wait(value))

    def settle(self) -> None:
        self.jobs.settle()

    def data(self, *sources: Value, truth: bool | None = None, plain: bool = False) -> Unknown:
        """A value that is computed from others in a way that isn't followed. A `plain` one is a primitive."""
        found = [option for source in sources for option in options(source)]
        vague = [
            self.library.as_data(each) if isinstance(each, External) else each.hole if isinstance(each, Text) else each
            for each in found
        ]
        unknowns = [each for each in vague if isinstance(each, Unknown)]
        if unknowns:
            made = Unknown.made_of(unknowns, truth)
            return Unknown(made.cause, doubtful=made.doubt is not None, truth=truth) if plain else made
        doubt = doubt_of(*sources)
        cause = doubt or Cause("it is computed in a way that isn't modelled", self.it.place())
        is_fixed = any(isinstance(each, Const) and not is_nullish(each) for each in found)
        return Unknown(cause, doubtful=doubt is not None or is_fixed, truth=truth)

    def trap(self, proxy: Proxy, name: str, arguments: Sequence[Value], otherwise: Callable[[Value], Value]) -> Value:
        """Asks a proxy's handler, or else does it to the target."""

        def through(trap: Value) -> Value:
            if is_nullish(trap):
                return self.it.each(proxy.target, otherwise)
            return self.apply(trap, proxy.target, *arguments, this=proxy.handler)

        return self.it.each(self.get(proxy.handler, name), through)

    # The engine's interface.

    def truth(self, value: Value) -> bool | None:
        if type(value) is Const:
            return bool(value.value) and value.value == value.value
        if type(value) is External:
            return self.library.exists(value) or None
        return value is not MISSING

    def to_text(self, value: Value) -> Value:
        return conversions.to_text(self, value)

    def iterate(self, value: Value) -> Items:
        return iteration.iterate(self, value)

    def note_handler(self, clause: Value) -> None:
        pass

    def iterator_of(self, value: Value) -> Value:
        return iteration.generator_behind(self, value)

    def global_name(self, name: str) -> Value:
        found = properties.own(self, self.globals, name)
        if found is not MISSING or (not errors.is_expected(self) and self.modules.supply_global(name)):
            return properties.get(self, self.globals, name)
        if name in self.process.flags:
            return self.process.flag_as_name(name)
        return errors.fail(self, "ReferenceError", f"the name {name} isn't defined")

    def holder_of_global(self, name: str) -> Obj | None:
        return self.globals if name in self.globals.slots else None

    def get_attribute(self, target: Value, name: str) -> Value:
        return properties.get(self, target, name)

    def set_attribute(self, target: Value, name: str, value: Value) -> None:
        properties.put(self, target, name, value)

    def get_item(self, target: Value, key: Value) -> Value:
        return keyed.get(self, target, key)

    def set_item(self, target: Value, key: Value, value: Value) -> None:
        keyed.put(self, target, key, value)

    def operate(self, operator: str, operands: Sequence[Value]) -> Value:
        return current(OPERATORS[operator](self, *map(current, operands)))

    def make_sequence(self, kind: str, items: Items) -> Value:
        return Seq("array", items)

    def make_mapping(self, node: ir.Mapping) -> Value:
        return classes.make_object(self, node)

    def make_function(self, node: ir.Function) -> Value:
        return classes.make_function(self, node, self.it.frame.scope)

    def make_class(self, node: ir.Class) -> Value:
        return classes.make_class(self, node)

    def make_generator(self, function: Function, scope: Scope) -> Value:
        return Generator(function, scope)

    def decorate(self, decorator: Value, target: Value) -> Value:
        return classes.decorate(self, decorator, target)

    def bind(self, function: Function, arguments: Arguments, scope: Scope) -> None:
        calling.bind(function, arguments, scope)

    def returned(self, function: Function, value: Value) -> Value:
        return value

    def call(self, callee: Value, arguments: Arguments) -> Value:
        if type(callee) is Function:
            if callee.node.is_async and not callee.node.is_generator:
                return self.jobs.call(callee, arguments, lambda: calling.run(self, callee, arguments))
            return (
                classes.construct(self, callee, arguments)
                if arguments.construct
                else calling.run(self, callee, arguments)
            )
        if type(callee) is Class:
            return classes.construct(self, callee, arguments)
        if type(callee) is External:
            return self.library.call(callee, arguments)
        if isinstance(callee, Builtin):
            return callee.run(arguments)
        if isinstance(callee, Modelled) and (result := callee.call(self, arguments)) is not MISSING:
            return result
        if isinstance(callee, Proxy):
            given = Seq("array", arguments_from(arguments, 0))
            name, handed = (
                ("construct", (given, callee)) if arguments.construct else ("apply", (this_of(arguments), given))
            )
            return self.trap(callee, name, handed, lambda target: self.it.call(target, arguments))
        # The analysis may have lost the function, so the call counts as one of anything by that name.
        return self.it.call(errors.type_error(self, callee, "what is called is no function"), arguments)

    def import_module(self, module: str, member: str | None) -> Value:
        return self.modules.statement(module, member)

    def import_all(self, module: str) -> None:
        exports.export_all(self, self.modules.namespace_of(module))

    def to_exception(self, value: Value) -> Value:
        return value

    def assertion_error(self) -> Value:
        return self.error("Error", "an assertion fails")

    def exception_kind(self, exception: Value) -> Hashable:
        if isinstance(exception, Object):
            return exception.proto
        return type(exception).__name__ if isinstance(exception, (Unknown, Const, Text)) else exception

    def catches(self, exception: Value, clause: Value) -> bool | None:
        return True

    def is_callback(self, value: Value) -> bool:
        return effects.is_callback(value)

    def entry_points(self, value: Value) -> Sequence[Value]:
        return effects.entry_points(self, value)

    def is_meant_for_libraries(self, entry_point: Value) -> bool:
        return False

    def named_code(self, values: Sequence[Value], keeper: Obj) -> Sequence[Value]:
        self.library.note_method_call(values, keeper.made_by if isinstance(keeper, Keeper) else "")
        return ()

    def behind_names(self, values: Iterable[Value]) -> int:
        """Code that spells a path for a library is followed for its traits. This is for a path that it is handed."""
        texts = (each.value for each in values if type(each) is Const and type(each.value) is str)
        return self.library.models.behind_paths(self, [text for text in texts if text.endswith(JAVASCRIPT_SUFFIXES)])

    def library_state(self, footprint: Footprint) -> Iterable[tuple[Value, int]]:
        return ((each, WHOLE) for each in self.it.outside.mocks_imported_by(footprint))

    def run_unnamed(self, values: Iterable[Value]) -> Iterable[Value]:
        return implicit.changing_hooks(values)

    def hand_out(
        self, values: Iterable[Value], content: Unknown, *, overwrites: bool = False, below: bool = False
    ) -> None:
        values = list(values)
        temporary.hand_out(self.process, values, content, overwrites=overwrites, below=below)
        self.jobs.hand_out(values, content)

    def is_test_code(self, path: str) -> bool:
        return self.process.is_test_code(path)

    def exhaust(self, value: Value) -> Sequence[Value]:
        generators = (option for option in options(value) if isinstance(option, Generator))
        return [element for each in generators for element in each.drain(self.it).all()]

    def leading_parts(self, values: Sequence[Value]) -> Sequence[Value]:
        """Their entry points hold them all."""
        return ()

    def is_the_projects(self, obj: Obj) -> bool:
        return type(obj) in (Object, Class, Namespace)

    def caches(self, member: Value) -> bool:
        return False

    def hooks_of(self, obj: Obj) -> Iterable[Value]:
        return ()

    def class_around(self, method: Function) -> tuple[Obj | None, bool]:
        return None, False

    def runs_for_a_new_object(self, member: Value) -> bool:
        return False

    def may_build_again(self, cls: Obj) -> bool:
        heirs = (each for each in (cls, *cls.inherits_from()) if type(each) is Class) if type(cls) is Class else ()
        return any(classes.may_give_another_object(each.proto) for each in heirs)

    def changes_a_container(self, method: str) -> bool:
        return method in MUTATORS

    def extends_a_library(self, obj: Obj) -> bool:
        return not all(map(self.is_the_projects, obj.inherits_from()[:-1]))

    def is_built_in(self, obj: Obj) -> bool:
        return isinstance(obj, (Intrinsic, Builtin))

    # Lowering never gives the nodes that need these.

    def declare_field(self, node: ir.Field) -> None:
        raise TypeError("JavaScript has no annotated fields")

    def spread_keywords(self, mapping: Value, arguments: Arguments) -> None:
        raise TypeError("JavaScript has no keyword arguments")

    def enter(self, manager: Value) -> Context:
        raise TypeError("JavaScript has no context managers")
