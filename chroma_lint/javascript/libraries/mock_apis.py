"""The objects through which tests mock: `jest`, `vi`, Node's `mock`, Sinon and proxyquire."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from chroma_lint.engine.joins import MAX_KNOWN_ITEMS
from chroma_lint.engine.values import MISSING, Arguments, Const, Native, Obj, Value, integer, string
from chroma_lint.javascript.libraries.assertions import poll
from chroma_lint.javascript.libraries.automatic_mocks import Automatic
from chroma_lint.javascript.libraries.mock_functions import Mock, Mocks, answering
from chroma_lint.javascript.libraries.module_mocks import ACTUAL, AUTOMATIC, BOTH, IMPORT, ModuleMocks
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.semantics import keyed
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    UNDEFINED,
    Builtin,
    Modelled,
    Object,
    Variable,
    argument,
    is_function,
    is_undefined,
)

Method = Callable[[Arguments], Value | None]
"""One that gives None gives the object that it belongs to."""
_RUNS_TIMERS = re.compile(r"(advanceTimers|run(All|OnlyPending|ToLast))\w*|next(Async)?|tick\w*|dynamicImportSettled")


def _run_timers(js: JavaScript, method: str, arguments: Arguments) -> None:
    if _RUNS_TIMERS.fullmatch(method):
        is_by_time = method.startswith(("advanceTimersByTime", "tick"))
        js.jobs.advance_clock(integer(argument(arguments, 0)) if is_by_time else None)


class Api(Modelled):
    """Any method that isn't listed does nothing."""

    __slots__ = ("methods",)

    def __init__(self, methods: Mapping[str, Method], members: Mapping[str, Value] | None = None) -> None:
        Object.__init__(self)
        self.methods = methods
        self.slots.update((members or {}).items())

    def attribute(self, js: JavaScript, name: str) -> Value:
        if name in self.slots or name in ("then", "default", "__esModule"):
            return MISSING
        method = self.methods.get(name) or partial(_run_timers, js, name)
        return Native(name, lambda arguments: method(arguments) or self)


class Mocking:
    def __init__(self, js: JavaScript) -> None:
        self.js = js
        self.mocks = Mocks(js)
        self.modules = ModuleMocks(js, self.mocks)
        self.jest_ways: tuple[str, ...] = BOTH
        """With native ES modules, `jest.mock` applies to `require` alone."""
        self._variables = Mocks(js)
        self._globals = Mocks(js)

    def _common(self) -> dict[str, Method]:
        mocks = self.mocks
        return {
            "fn": lambda given: mocks.function(argument(given, 0)),
            "spyOn": lambda given: mocks.spy(argument(given, 0), argument(given, 1), string(argument(given, 2))),
            "mocked": lambda given: argument(given, 0),
            "isMockFunction": lambda given: Const(isinstance(argument(given, 0), Mock)),
            "clearAllMocks": lambda _: mocks.clear_all(),
            "resetAllMocks": lambda _: mocks.reset_all(),
            "restoreAllMocks": lambda _: mocks.restore_all(),
        }

    def _mock(self, ways: tuple[str, ...] | None, arguments: Arguments) -> None:
        factory = Setting.given(self.js, arguments, 1)
        chosen = factory.value if is_function(factory.value) else ACTUAL if factory["spy"].is_on else AUTOMATIC
        self.modules.register(argument(arguments, 0), chosen, ways or self.jest_ways)

    def _unmock(self, arguments: Arguments) -> None:
        self.modules.register(argument(arguments, 0), ACTUAL)

    def _loading(self, load: Callable[..., Value]) -> Method:
        def method(arguments: Arguments) -> Value:
            found = self.modules.resolutions(argument(arguments, 0))
            require = self.js.modules.require_from(self.js.it.place().path)
            return load(found[0]) if found else self.js.it.call(require, arguments)

        return method

    def _replace(self, patches: Mocks, holder: Value, name: Value, value: Value) -> Value:
        restore = keyed.with_key(self.js, name, lambda key: patches.patch(holder, key, value), self.js.data)
        return self.js.object({"restore": restore})

    def reset_modules(self) -> None:
        self.js.modules.reset()
        self.modules.forget_exports()

    def start_afresh(self) -> None:
        """Between two files of one process."""
        self.reset_modules()
        self.mocks.restore_all()
        for key in list(self.modules.factories.slots):
            self.js.it.heap.write(self.modules.factories, key, MISSING)

    def jest(self) -> Api:
        js, modules = self.js, self.modules

        def isolate(arguments: Arguments) -> Value:
            with modules.isolated():
                return js.wait(js.apply(argument(arguments, 0)))

        methods: dict[str, Method] = {
            **dict.fromkeys(("mock", "doMock"), partial(self._mock, None)),
            **dict.fromkeys(("unmock", "dontMock", "deepUnmock", "unstable_unmockModule"), self._unmock),
            **dict.fromkeys(("isolateModules", "isolateModulesAsync"), isolate),
            "unstable_mockModule": partial(self._mock, (IMPORT,)),
            **dict.fromkeys(("disableAutomock", "autoMockOff"), lambda _: modules.stop_mocking_everything()),
            "setMock": lambda given: modules.provide(argument(given, 0), argument(given, 1)),
            "requireActual": self._loading(js.modules.load),
            "requireMock": self._loading(lambda found: modules.intercept(found) or modules.make(found)),
            "createMockFromModule": self._loading(modules.automatic),
            "resetModules": lambda _: self.reset_modules(),
            "replaceProperty": lambda given: self._replace(self.mocks, *(argument(given, n) for n in range(3))),
        }
        return Api({**self._common(), **methods})

    def vi(self) -> Api:
        js = self.js

        def stub_variable(arguments: Arguments) -> None:
            value = argument(arguments, 1)
            self._replace(
                self._variables, js.environment, argument(arguments, 0), MISSING if is_undefined(value) else value
            )

        def stub_global(arguments: Arguments) -> None:
            self._replace(self._globals, js.globals, argument(arguments, 0), argument(arguments, 1))

        def wait_for(arguments: Arguments) -> Value:
            js.settle()
            return js.jobs.capture(lambda: poll(js, argument(arguments, 0)))

        methods: dict[str, Method] = {
            **dict.fromkeys(("mock", "doMock"), partial(self._mock, (IMPORT,))),
            **dict.fromkeys(("unmock", "doUnmock"), self._unmock),
            **dict.fromkeys(("waitFor", "waitUntil"), wait_for),
            "hoisted": lambda given: js.apply(argument(given, 0)),
            "importActual": self._loading(lambda found: js.jobs.capture(lambda: js.modules.load(found))),
            "importMock": self._loading(lambda found: js.jobs.capture(lambda: self.modules.make(found))),
            "mockObject": lambda given: Automatic(self.mocks, argument(given, 0)),
            "resetModules": lambda _: js.modules.reset(),
            "stubEnv": stub_variable,
            "stubGlobal": stub_global,
            "unstubAllEnvs": lambda _: self.unstub_variables(),
            "unstubAllGlobals": lambda _: self.unstub_globals(),
        }
        return Api({**self._common(), **methods})

    def unstub_variables(self) -> None:
        self._variables.restore_all()

    def unstub_globals(self) -> None:
        self._globals.restore_all()

    def node(self, mocks: Mocks) -> Api:
        """`mock` of `node:test`. Each test has one of its own, whose patches end with it."""
        js = self.js

        def spy(access: str | None, arguments: Arguments) -> Value:
            mock = mocks.spy(argument(arguments, 0), argument(arguments, 1), access)
            return standing_in(mock, arguments.positional[2:])

        def function(arguments: Arguments) -> Value:
            original = next(filter(is_function, arguments.positional), UNDEFINED)
            return standing_in(mocks.function(original), arguments.positional[1:])

        def standing_in(mock: Value, given: Sequence[Value]) -> Value:
            """An implementation, and perhaps for how many calls."""
            if isinstance(mock, Mock) and given and is_function(given[0]):
                times = Setting(js, given[-1])["times"]
                for _ in range(min(integer(times.value) or 1, MAX_KNOWN_ITEMS)):
                    mock.behave(given[0], once=not times.is_absent)
            return mock

        def module(arguments: Arguments) -> Value:
            given, exports = Setting.given(js, arguments, 1), js.object()
            for named in (given["namedExports"] | given["exports"]).elements:
                keyed.copy(js, exports, named.value)
            if not given["defaultExport"].is_absent:
                js.put(exports, "default", given["defaultExport"].value)
            self.modules.provide(argument(arguments, 0), exports)
            return js.object({"restore": mocks.undo_with(lambda: self._unmock(arguments))})

        methods: dict[str, Method] = {
            "fn": function,
            "method": partial(spy, None),
            "getter": partial(spy, "get"),
            "property": lambda given: self._replace(mocks, *(argument(given, n) for n in range(3))),
            "module": module,
            **dict.fromkeys(("restoreAll", "reset"), lambda _: mocks.restore_all()),
        }
        return Api(methods, {"timers": Api({})})

    def bun(self) -> dict[str, Value]:
        """What `bun:test` has of its own."""
        js, common = self.js, self._common()

        def module(arguments: Arguments) -> Value:
            self.modules.replace(argument(arguments, 0), argument(arguments, 1))
            return UNDEFINED

        def native(name: str) -> Builtin:
            return js.native(name, lambda given: common[name](given) or UNDEFINED)

        mock = native("fn")
        mock.slots.update(module=Native("module", module), restore=native("restoreAllMocks"))
        mock.slots.update(clearAllMocks=native("clearAllMocks"))
        idle = {name: Native(name, lambda _: UNDEFINED) for name in ("setDefaultTimeout", "setSystemTime")}
        return {"mock": mock, "spyOn": native("spyOn"), **idle}

    def sinon(self) -> Api:
        js, mocks = self.js, Mocks(self.js)

        def spy(arguments: Arguments) -> Value:
            holder, name = argument(arguments, 0), argument(arguments, 1)
            return mocks.function(holder) if is_undefined(name) else mocks.spy(holder, name)

        def stub(arguments: Arguments) -> Value:
            holder = argument(arguments, 0)
            if isinstance(holder, Obj) and len(arguments.positional) == 1:
                for name, value in js.entries(holder):
                    if is_function(value):
                        mocks.patch(holder, name, mocks.function())
                return holder
            mock = spy(arguments)
            return mock.behave(UNDEFINED) if isinstance(mock, Mock) else mock

        def replace(arguments: Arguments) -> Value:
            self._replace(mocks, *(argument(arguments, index) for index in range(3)))
            return argument(arguments, 2)

        def stub_instance(arguments: Arguments) -> Value:
            instance = js.construct(Automatic(mocks, argument(arguments, 0)))
            for name, value in js.entries(argument(arguments, 1)):
                js.put(
                    instance,
                    name,
                    value if isinstance(value, Mock) else js.apply(answering(js, mocks, "returns"), value),
                )
            return instance

        fake = js.native("fake", lambda given: mocks.function(argument(given, 0)))
        fake.slots.update({kind: answering(js, mocks, kind) for kind in ("returns", "resolves", "rejects", "throws")})
        methods: dict[str, Method] = {
            "spy": spy,
            "stub": stub,
            "replace": replace,
            "createSandbox": lambda _: self.sinon(),
            "createStubInstance": stub_instance,
            "restore": lambda _: mocks.restore_all(),
        }
        return Api(methods, {"fake": fake, "assert": Api({})})

    def rewire(self) -> Value:
        """A fresh copy of a module, whose own variables can be read and replaced."""
        js = self.js

        def load(arguments: Arguments) -> Value:
            exports = self.modules.load_with(argument(arguments, 0), UNDEFINED, UNDEFINED)
            for found in self.modules.resolutions(argument(arguments, 0)):
                if (scope := js.modules.scope_of(found.name)) is not None:
                    js.put(exports, "__get__", Native("__get__", partial(read, scope)))
                    js.put(exports, "__set__", Native("__set__", partial(replace, scope)))
            return exports

        def read(scope: Obj, arguments: Arguments) -> Value:
            return keyed.with_key(js, argument(arguments, 0), lambda name: Variable(scope, str(name))(), js.data)

        def replace(scope: Obj, arguments: Arguments) -> Value:
            name = string(argument(arguments, 0))
            given = js.entries(argument(arguments, 0)) if name is None else [(name, argument(arguments, 1))]
            undo = [partial(js.it.heap.write, scope, key, scope.slots.get(key, MISSING)) for key, _ in given]
            for key, value in given:
                js.it.heap.write(scope, key, value)
            return Mocks(js).undo_with(*undo)

        return js.native("rewire", load)

    def injector(self, *, is_async: bool) -> Value:
        """proxyquire or esmock."""
        js = self.js

        def load(arguments: Arguments) -> Value:
            action = partial(self.modules.load_with, *(argument(arguments, index) for index in range(3)))
            return js.jobs.capture(action) if is_async else action()

        injector = js.native("load", load)
        settings = ("noCallThru", "callThru", "noPreserveCache", "preserveCache")
        injector.slots.update({name: Native(name, lambda _: injector) for name in settings})
        injector.slots.update({name: Native(name, load) for name in ("load", "strict", "p")})
        return injector
