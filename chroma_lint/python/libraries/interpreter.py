"""What the interpreter tells a program: the state in `sys` and `os`, and what kind of thing a value is."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.narrowing import decide, either, lift
from chroma_lint.engine.values import (
    NONE,
    Arguments,
    Bound,
    Const,
    Function,
    Items,
    Module,
    Native,
    Unknown,
    Value,
)
from chroma_lint.python.semantics import attributes
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Class, External, Model, Modelled, Subscripted, unwrap
from chroma_lint.system import machine

PYTHON = "/%installed/bin/python"


def _getenv(py: Python, arguments: Arguments) -> Value:
    default = arguments.get(1, "default", NONE)
    environment = py.library.external("os").slots.get("environ")
    if environment is None and "get" in attributes.patches_of(py, py.process.environment).slots:
        environment = py.process.environment
    if environment is not None:
        return py.it.apply(py.it.get_attribute(environment, "get"), arguments.get(0, "key"), default)
    return py.it.each(arguments.get(0, "key"), lambda name: py.process.variable(unwrap(name), default))


def _kind_check(*kinds: type, test: Callable[[Value], bool] = lambda value: True) -> Model:
    def check(py: Python, value: Value) -> Value:
        if isinstance(value, External) and value.is_imported:
            return decide(Module in kinds)
        return (
            either(value)
            if isinstance(value, (Unknown, External))
            else decide(isinstance(value, kinds) and test(value))
        )

    return lambda py, arguments: lift(py.it, lambda value: check(py, value), arguments.get(0))


def _is_of_kind(value: Value, *, yields: bool, awaits: bool) -> bool:
    function = value.function if isinstance(value, (Bound, Generator)) else value
    return isinstance(function, Function) and (function.node.is_generator, function.node.is_async) == (yields, awaits)


def _is_async(value: Value) -> bool:
    return value.is_coroutine_function if isinstance(value, Modelled) else _is_of_kind(value, yields=False, awaits=True)


def _constant(value: object) -> Callable[[Python], Value]:
    return lambda py: Const(value)


def _machine_fact(name: str) -> Callable[[Python], Value]:
    return lambda py: py.it.unknown(f"{name} depends on the machine", truth=True)


def _builtin(name: str) -> Callable[[Python], Value]:
    return lambda py: py.builtins.cls(name)


FUNCTIONS: dict[str, Model] = {
    "types.GenericAlias": lambda py, arguments: Subscripted(arguments.get(0), arguments.get(1)),
    "os.getenv": _getenv,
    "inspect.isclass": _kind_check(Class),
    "inspect.ismodule": _kind_check(Module),
    "inspect.isfunction": _kind_check(Function),
    "inspect.ismethod": _kind_check(Bound),
    "inspect.isroutine": _kind_check(Function, Bound, Native),
    "inspect.isbuiltin": _kind_check(Native),
    "inspect.isgenerator": _kind_check(Generator, test=partial(_is_of_kind, yields=True, awaits=False)),
    "inspect.isasyncgen": _kind_check(Generator, test=partial(_is_of_kind, yields=True, awaits=True)),
    "inspect.isgeneratorfunction": _kind_check(Function, Bound, test=partial(_is_of_kind, yields=True, awaits=False)),
    "inspect.isasyncgenfunction": _kind_check(Function, Bound, test=partial(_is_of_kind, yields=True, awaits=True)),
    "inspect.iscoroutinefunction": _kind_check(Function, Bound, Modelled, test=_is_async),
    "asyncio.iscoroutinefunction": _kind_check(Function, Bound, Modelled, test=_is_async),
}
VALUES: dict[str, Callable[[Python], Value]] = {
    "os.environ": lambda py: py.process.environment,
    "os.sep": _constant("/"),
    "os.linesep": _constant("\n"),
    "os.path.sep": _constant("/"),
    "os.pathsep": _constant(":"),
    "os.curdir": _constant("."),
    "os.pardir": _constant(".."),
    "os.path.pardir": _constant(".."),
    "sys.modules": lambda py: py.imports.modules,
    "sys.path": lambda py: py.imports.path,
    "sys.meta_path": lambda py: py.imports.meta_path,
    "sys.argv": lambda py: Seq("list", Items((Const("program"),), py.it.unknown("it is given on the command line"))),
    "sys.executable": _constant(PYTHON),
    "sys.prefix": _constant(machine.INSTALLED),
    **{name: _machine_fact(name) for name in ("sys.platform", "sys.version", "os.name")},
    "typing.TYPE_CHECKING": _constant(False),
    "types.ModuleType": _builtin("module"),
    "types.FunctionType": _builtin("function"),
    "types.GeneratorType": _builtin("generator"),
    **{
        f"{module}.SEEK_{name}": _constant(n) for module in ("os", "io") for n, name in enumerate(("SET", "CUR", "END"))
    },
    "types.NoneType": _builtin("NoneType"),
    # Spelt in capitals, but no constant.
    "abc.ABC": lambda py: py.library.external("abc.ABC"),
    "abc.ABCMeta": _builtin("type"),
}
