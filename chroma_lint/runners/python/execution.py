"""Running one test: its skip marks, hooks, fixtures, and the set-up methods of pytest and unittest."""

from __future__ import annotations

from functools import partial

from chroma_lint.engine.flow import Raised
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    NONE,
    TRUE,
    Arguments,
    Const,
    Items,
    Unknown,
    Value,
    options,
    string,
)
from chroma_lint.languages import machine
from chroma_lint.languages.process import AMBIENT
from chroma_lint.languages.python import attributes
from chroma_lint.languages.python.host import from_host
from chroma_lint.languages.python.objects import Instance
from chroma_lint.models.python.primitives import underlying_function
from chroma_lint.models.python.stubs import Encounter
from chroma_lint.results import Step
from chroma_lint.runners.driver import Ending
from chroma_lint.runners.python.fixtures import Requests
from chroma_lint.runners.python.items import SCOPES, Item, is_unittest_case
from chroma_lint.runners.python.session import Session, Test

_CURRENT_TEST = Const("PYTEST_CURRENT_TEST")
_MODULE_METHODS = (("setUpModule", "tearDownModule"), ("setup_module", "teardown_module"))
_CLASS_METHODS = (("setUpClass", "tearDownClass"), ("setUpTestData", ""), ("setup_class", "teardown_class"))
_CASE_METHODS = (("setUp", "tearDown"), ("asyncSetUp", "asyncTearDown"))


def run_test(session: Session, test: Test, ends: str = "session") -> Ending:
    """`ends` is the widest scope that is torn down afterwards."""
    return session.driver.briskly(partial(_run_test, session, test, ends))


def _run_test(session: Session, test: Test, ends: str) -> Ending:
    item = test.item
    trace = (Step(item.place, f"the test {item.attribute} runs"),)
    owners = (item.module.path, *(module.path for module in test.hooks))

    def run() -> None:
        session.py.process.environment.put(session.it, _CURRENT_TEST, Const(f"{item.name} (call)"))
        _Execution(session, test).run()

    def tear_down() -> None:
        session.lifetimes.end(ends)
        session.py.process.environment.put(session.it, _CURRENT_TEST, MISSING)

    ending = session.driver.step(item.name, trace, test.all_targets, run, in_test=True)
    session.stubs.settle(owners, skipped=session.is_skip(ending))
    after = session.driver.step(item.name, trace, test.all_targets, tear_down, in_test=True, is_whole=False)
    return Ending(ending.raised, ending.gave_up, ending.had_events or after.had_events)


class _Execution:
    def __init__(self, session: Session, test: Test) -> None:
        self.session, self.test, self.item = session, test, test.item
        self.py, self.it = session.py, session.it

    def run(self) -> None:
        session, item, it = self.session, self.item, self.it
        if self._is_skipped():
            raise Raised(it.apply(self.py.library.value("unittest.SkipTest")))
        instance = self._instance()
        node = self._node()
        shared = {"node": node, "config": session.pytest_config, "module": item.module, "function": item.function}
        shared |= {"instance": instance, "cls": item.classes[-1] if item.classes else NONE}
        shared |= {"keywords": it.get_attribute(node, "keywords")}
        shared |= {"fixturenames": from_host([*session.requested(item), *(f.name for f in self.test.fixtures)])}
        requests = Requests(item, self.test.visible, session.lifetimes, shared)
        self._hook("pytest_runtest_protocol", node)
        self._hook("pytest_runtest_setup", node)
        for scope in SCOPES:
            # pytest turns set-up methods into automatic fixtures, which follow those of the conftests.
            fixtures = [fixture for fixture in self.test.fixtures if fixture.scope == scope]
            for fixture in sorted(fixtures, key=lambda fixture: not fixture.autouse):
                if fixture.is_method or not fixture.autouse:
                    self._set_up(scope, instance)
                requests.value(fixture.name)
            self._set_up(scope, instance)
        arguments = requests.arguments(session.parameters_of(item))
        session.lifetimes.add_finalizer("function", partial(self._hook, "pytest_runtest_teardown", node))
        self._hook("pytest_runtest_call", node)
        if item.classes and is_unittest_case(self.py, item.classes[-1]):
            session.lifetimes.add_finalizer("function", partial(self._call, instance, "doCleanups"))
            self._pairs("function", instance, _CASE_METHODS)
        callee = it.get_attribute(instance, item.attribute) if item.classes else item.function
        if item.place.path == item.module.path:
            it.entry_trace = ()
        self.py.exhaust(it.call(callee, arguments))

    def _is_skipped(self) -> bool:
        """Only a skip that holds on every machine counts."""
        skipped = False
        for mark in self.item.marks:
            if mark.name == "skipif":
                condition = mark.get(0, "condition", TRUE)
                truth, origin = self.it.truth(condition), self.it.influence_on(condition)
                if origin is not None and isinstance(origin.influence, Encounter) and truth is not None:
                    origin.influence.decides_skip(skips=truth)
                is_certain = string(condition) is None and (origin is None or origin.influence is not AMBIENT)
                skipped = skipped or (bool(truth) and is_certain)
            skipped = skipped or mark.name == "skip" or (mark.name == "xfail" and mark.get(9, "run", TRUE) is FALSE)
        return skipped

    def _instance(self) -> Value:
        if not self.item.classes:
            return NONE
        cls = self.item.classes[-1]
        return self.it.apply(cls, Const(self.item.attribute)) if is_unittest_case(self.py, cls) else Instance(cls)

    def _node(self) -> Value:
        item = self.item
        described = from_host(item.attribute), from_host(item.name), from_host(machine.absolute(item.module.path))
        marks = self.py.make_sequence("list", _items_of(item))
        return self.it.apply(self.py.library.value("pytest.Node"), *described, marks, self.session.pytest_config)

    def _hook(self, name: str, node: Value) -> None:
        for wrapper in self.session.call_hook(self.test.hooks, name, item=node):
            self.session.lifetimes.add_finalizer("function", partial(wrapper.step, self.it))

    def _set_up(self, scope: str, instance: Value) -> None:
        item, done = self.item, self.session.lifetimes.values[scope]
        key = ("set-up", item.module, item.classes if scope != "module" else ())
        if key in done.slots or scope in ("session", "package"):
            return
        self.it.heap.write(done, key, TRUE)
        if scope == "module":
            self._pairs(scope, item.module, _MODULE_METHODS, item.module)
        elif scope == "class" and item.classes:
            cls = item.classes[-1]
            if is_unittest_case(self.py, cls):
                self.session.lifetimes.add_finalizer(scope, partial(self._class_cleanups, cls))
            self._pairs(scope, cls, _CLASS_METHODS, cls)
        elif scope == "function" and item.classes:
            self._pairs(scope, instance, (("setup_method", "teardown_method"),), item.function)
        elif scope == "function":
            self._pairs(scope, item.module, (("setup_function", "teardown_function"),), item.function)

    def _class_cleanups(self, cls: Value) -> None:
        self.it.apply(self.it.get_attribute(self.py.library.value("unittest.TestCase"), "doCleanups"), cls)

    def _pairs(self, scope: str, holder: Value, pairs: tuple[tuple[str, str], ...], subject: Value = NONE) -> None:
        for before, after in pairs:
            self._call(holder, before, subject)
            self.session.lifetimes.add_finalizer(scope, partial(self._call, holder, after, subject))

    def _call(self, holder: Value, name: str, subject: Value = NONE) -> None:
        """Calls a set-up method if there is one, with its optional argument."""
        for each in options(holder):
            for method in options(attributes.lookup(self.py, each, name)):
                function, bound = underlying_function(self.py, method)
                is_fixture = isinstance(method, Instance | Unknown)
                if function is not None and not is_fixture:
                    takes_one = any(
                        p.kind != "*" and p.default is None for p in function.node.parameters[bound : bound + 1]
                    )
                    is_patched = "patchings" in getattr(getattr(method, "function", method), "slots", ())
                    self.it.call(method, Arguments([subject] if takes_one and not is_patched else []))


def _items_of(item: Item) -> Items:
    return Items(tuple(mark.instance for mark in item.marks))
