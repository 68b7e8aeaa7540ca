import inspect
import unittest.mock as mock

import _model
import pytest


class _Patch:
    def __init__(self, started):
        self._started = started

    def _start(self, patcher):
        self._started.insert(0, patcher)
        return patcher.__enter__()

    def __call__(self, *args, **keywords):
        return self._start(mock.patch(*args, **keywords))

    def object(self, *args, **keywords):
        return self._start(mock.patch.object(*args, **keywords))

    context_manager = object

    def dict(self, *args, **keywords):
        return self._start(mock.patch.dict(*args, **keywords))

    def multiple(self, *args, **keywords):
        return self._start(mock.patch.multiple(*args, **keywords))


class MockerFixture:
    def __init__(self):
        self._started = []
        self.patch = _Patch(self._started)

    def spy(self, target, name):
        original, spy = getattr(target, name), mock.MagicMock()

        def record(*args, **keywords):
            spy(*args, **keywords)
            spy.spy_return = original(*args, **keywords)
            return spy.spy_return

        async def record_later(*args, **keywords):
            spy(*args, **keywords)
            spy.spy_return = await original(*args, **keywords)
            return spy.spy_return

        if inspect.isfunction(original) or inspect.ismethod(original):
            recorder = record_later if inspect.iscoroutinefunction(original) else record
            keeps_its_kind = not isinstance(target, type) or inspect.isfunction(inspect.getattr_static(target, name))
            self.patch.object(target, name, recorder if keeps_its_kind else staticmethod(recorder))
        else:
            spy.spy_return = _model.unknown("a spy has recorded it", doubtful=True, lost=True)
        return spy

    def stub(self, name=None):
        return mock.MagicMock()

    async_stub = stub

    def stop(self, stopped):
        for patcher in self._started:
            if getattr(patcher, "made", None) is stopped:
                patcher.__exit__()

    def stopall(self):
        for patcher in self._started:
            patcher.__exit__()
        self._started.clear()

    def resetall(self, **options):
        pass

    def __getattr__(self, name):
        return getattr(mock, name)


def _mocker():
    made = MockerFixture()
    yield made
    made.stopall()


mocker = pytest.fixture(_mocker)
class_mocker = pytest.fixture(_mocker, scope="class")
module_mocker = pytest.fixture(_mocker, scope="module")
package_mocker = pytest.fixture(_mocker, scope="package")
session_mocker = pytest.fixture(_mocker, scope="session")
