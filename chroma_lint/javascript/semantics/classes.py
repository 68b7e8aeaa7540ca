"""Making classes and objects, and constructing instances."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from chroma_lint.engine import ir
from chroma_lint.engine.calls import invoke
from chroma_lint.engine.containers import OTHERS, Seq
from chroma_lint.engine.keepers import Keeper, keep
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.searching import nodes_among
from chroma_lint.engine.values import (
    Arguments,
    Cause,
    Const,
    Function,
    Items,
    Native,
    Obj,
    Scope,
    Unknown,
    Value,
    current,
    string,
)
from chroma_lint.javascript.semantics import calling, keyed, properties
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    BASE,
    DECORATED_BY_LIBRARIES,
    KEEPER,
    NULL,
    PROTO,
    TYPES,
    UNDEFINED,
    Class,
    External,
    Key,
    Modelled,
    Object,
    is_nullish,
    is_object,
    traits_of,
)
from chroma_lint.javascript.syntax.invented import CLASS, HOME, TARGET


@contextmanager
def _within(js: JavaScript, scope: Scope) -> Iterator[None]:
    frame = js.it.frame
    outer, frame.scope = frame.scope, scope
    try:
        yield
    finally:
        frame.scope = outer


def _scope(parent: Scope, variables: dict[str, Value]) -> Scope:
    scope = Scope(parent)
    scope.slots.update(variables.items())
    return scope


def make_function(js: JavaScript, node: ir.Expression, scope: Scope) -> Function:
    assert isinstance(node, ir.Function)
    function = Function(node, scope, js.it.reach.at)
    if node.style == "named":
        function.closure = _scope(scope, {node.name: function})
    return function


def _add(js: JavaScript, holder: Object, key: Value, function: Value, role: str, *, hide: bool) -> None:
    def known(name: Key) -> Value:
        properties.define_member(js, holder, name, function, role)
        if hide:
            traits_of(holder).hidden.add(name)
        return UNDEFINED

    keyed.with_key(js, key, known, lambda text: keyed.put_any(js, holder, text, function))


def make_object(js: JavaScript, node: ir.Mapping) -> Value:
    it, made = js.it, Object()
    for entry in node.entries:
        if entry.key is None:
            keyed.copy(js, made, it.evaluate(entry.value))
        elif entry.role:
            role, _, at_home = entry.role.partition(" ")
            scope = _scope(it.frame.scope, {HOME: made}) if at_home else it.frame.scope
            _add(js, made, it.evaluate(entry.key), make_function(js, entry.value, scope), role, hide=False)
        elif type(entry.key) is ir.Constant and entry.key.value == "__proto__":
            made.proto = it.evaluate(entry.value)
        elif type(entry.key) is ir.Constant and type(entry.key.value) is str:
            it.heap.write(made, entry.key.value, it.evaluate(entry.value))
        else:
            keyed.put(js, made, it.evaluate(entry.key), it.evaluate(entry.value), define=True)
    return made


def make_class(js: JavaScript, node: ir.Class) -> Value:
    it = js.it
    parent = it.evaluate(node.bases[0].value) if node.bases else None
    if parent is not None and is_nullish(parent):
        parent = it.unknown(f"the class that {node.name} extends isn't defined", doubtful=True, lost=True)
    cls, prototype = Class(node.name.rpartition(".")[2], parent), Object(parent and js.get(parent, "prototype"))
    for holder, name, value in ((cls, "prototype", prototype), (prototype, "constructor", cls)):
        holder.slots[name] = value
        traits_of(holder).hidden.add(name)
    shared = _scope(it.frame.scope, {CLASS: cls, HOME: prototype, node.name: cls})
    static = _scope(shared, {HOME: cls, "this": cls})
    decorators = []
    for entry in node.members:
        is_static, role = entry.role.startswith("static "), entry.role.removeprefix("static ")
        holder = cls if is_static else prototype
        if entry.key is None:
            function = make_function(js, entry.value, shared)
            function.home = cls
            cls.constructor, cls.fields = (
                (function, cls.fields) if role == "constructor" else (cls.constructor, function)
            )
        elif role.startswith("decorator"):
            decorators.append((holder, it.evaluate(entry.key), entry.value, role.partition(" of parameter ")[2]))
        else:
            function = make_function(js, entry.value, static if is_static else shared)
            _add(js, holder, it.evaluate(entry.key), function, role, hide=True)
    with _within(js, static):
        it.run(node.body)
    for holder, key, decorator, parameter in decorators:
        _decorate_member(js, cls, holder, key, decorator, int(parameter) if parameter else None)
    return cls


def _decorate_member(
    js: JavaScript, cls: Class, holder: Object, key: Value, node: ir.Expression, parameter: int | None
) -> None:
    """As TypeScript's experimental decorators work."""
    it = js.it
    outer, it.decorating = it.decorating, node
    try:
        decorator = it.evaluate(node)
    finally:
        it.decorating = outer
    if isinstance(decorator, (Unknown, External)):
        _keep_for_library(js, decorator, cls, key if parameter is None else None)
        return
    if parameter is not None:
        is_constructor = string(key) == "constructor"
        js.apply(decorator, *((cls, UNDEFINED) if is_constructor else (holder, key)), Const(parameter))
        return
    statics = js.realm.find("Object")
    descriptor = js.apply(js.get(statics, "getOwnPropertyDescriptor"), holder, key)
    result = js.apply(decorator, holder, key, descriptor)
    if type(result) is Function:  # Only a standard decorator gives the method itself.
        context = it.unknown("it is a decorator's context", doubtful=True, truth=True)
        js.put(context, "name", key)
        it.set_item(holder, key, js.apply(decorator, it.get_item(holder, key), context))
        return
    if isinstance(final := result if isinstance(result, Object) else descriptor, Object):
        js.apply(js.get(statics, "defineProperty"), holder, key, final)


def decorate(js: JavaScript, decorator: Value, target: Value) -> Value:
    """A library's decorator is taken to keep the class, and to let whoever gets the class use what it was handed."""
    if isinstance(decorator, Unknown) or (isinstance(decorator, External) and not js.library.is_modelled(decorator)):
        _keep_for_library(js, decorator, target, NULL)
        return target
    return lift(js.it, lambda result: result if is_object(result) else target, js.apply(decorator, target))


def _keep_for_library(js: JavaScript, decorator: Unknown | External, cls: Value, member: Value | None) -> None:
    if isinstance(decorator, Unknown) and decorator.keeper is not None and decorator.keeper.slots:
        _note_needs(js, cls, decorator.keeper)
    if member is not None and isinstance(cls, Obj):
        known = cls.slots.get(DECORATED_BY_LIBRARIES)
        names = known.items.known if isinstance(known, Seq) else ()
        js.it.heap.write(cls, DECORATED_BY_LIBRARIES, Seq("array", Items((*names, member))))


def note_types(js: JavaScript, cls: Value, types: Value) -> Value:
    assert isinstance(cls, Obj)
    js.it.heap.write(cls, TYPES, types)
    return UNDEFINED


def _note_needs(js: JavaScript, cls: Value, needs: Obj) -> None:
    """A library that is handed the class may also use what its decorators were handed."""
    if isinstance(cls, Obj):
        keeper = cls.slots.setdefault(KEEPER, Keeper())
        assert isinstance(keeper, Obj)
        keep(js.it, keeper, [needs])


def construct(js: JavaScript, callee: Class | Function, arguments: Arguments) -> Value:
    it = js.it
    target = arguments.keywords.get(TARGET, callee)
    passed = Arguments(arguments.positional, {TARGET: target}, arguments.more_positional, construct=True)
    function = callee.constructor if isinstance(callee, Class) else callee
    if (
        isinstance(callee, Class)
        and callee.proto is not None
        and (function is None or function.node.style.startswith("derived"))
    ):
        if function is not None:
            return calling.run(js, function, passed)
        this = adopt(js, current(it.call(parent_of(js, callee), passed)), callee, target)
    else:
        this = passed.receiver = Object(_prototype_for(js, target))
    if function is None:
        initialise(js, callee, this)
        return this
    result = calling.run(js, function, passed)
    if isinstance(this, Object) and this.slots.get(OTHERS) is result:
        return this  # the constructor was passed over
    return lift(it, lambda option: option if is_object(option) or isinstance(option, Unknown) else this, result)


def _prototype_for(js: JavaScript, target: Value) -> Value | None:
    prototype = js.get(target, "prototype")
    return None if type(prototype) is Const else prototype


def parent_of(js: JavaScript, cls: Value) -> Value:
    """What `super(...)` calls. An unknown class isn't handed the child, which it would be taken to construct."""
    parent = current(properties.prototype_of(js, cls))
    if not isinstance(parent, Unknown):
        return parent
    return Native("super", lambda arguments: js.it.call(parent, js.library.plain(arguments)))


def adopt(js: JavaScript, made: Value, cls: Value, target: Value) -> Value:
    """Makes `this` of what the parent's constructor gave."""
    parent = current(properties.prototype_of(js, cls))
    if isinstance(parent, (Class, Function)):
        return made
    prototype = _prototype_for(js, target) or NULL

    def one(instance: Value) -> Value:
        if type(instance) is Seq:
            instance.slots[PROTO] = prototype
        elif isinstance(instance, Object) and not isinstance(instance, Modelled):
            instance.proto = prototype
        else:
            this = Object(prototype)
            if isinstance(instance, Unknown):
                cause = Cause(
                    f"it is inherited from a class that isn't modelled ({instance.cause.reason})", js.it.place()
                )
                instance = Unknown(cause, doubtful=True, lost=instance.lost, truth=True, keeper=instance.keeper)
                js.library.store_in(instance, this)
            this.slots[BASE] = instance
            js.library.note_creation(parent, this)
            return this
        return instance

    return js.it.each(made, one)


def initialise(js: JavaScript, cls: Value, this: Value) -> Value:
    if isinstance(cls, Class) and cls.fields is not None:
        # Like a constructor, it decides what the object holds.
        invoke(js.it, cls.fields, Arguments(receiver=this, construct=True))
    return UNDEFINED


def may_give_another_object(base: Value | None) -> bool:
    """In place of the new one."""
    constructor = base.constructor if type(base) is Class else base
    if type(constructor) is not Function or constructor.closure.module.is_model:
        return False
    constructor.note_text()
    returns = (node for node in nodes_among(constructor.node.body.statements()) if type(node) is ir.Return)
    return any(
        not isinstance(each.value, ir.Constant) and getattr(each.value, "name", "") != "this" for each in returns
    )
