"""`patch` in every form. The mock classes themselves are modelled in code."""

import functools
import inspect
from unittest.mock import AsyncMock, MagicMock

import _model


class _Sentinel:
    pass


DEFAULT = _Sentinel()
_started = []


async def _later(answer, side_effect):
    """A call of an AsyncMock."""
    return answer()


class _Property:
    def __init__(self, mock):
        self.__dict__["_mock"] = mock

    def __get__(self, instance, owner=None):
        return self._mock()

    def __set__(self, instance, value):
        pass

    def __getattr__(self, name):
        return getattr(self._mock, name)

    def __setattr__(self, name, value):
        setattr(self._mock, name, value)


class _Patcher:
    passes_argument = False

    def start(self):
        _started.append(self)
        return self.__enter__()

    def stop(self):
        self.__exit__()

    def __exit__(self, *error):
        restore = getattr(self, "_restore", None)
        if restore is not None:
            del self._restore
            restore()
        return False

    def __call__(self, target):
        if isinstance(target, type):
            for name in dir(target):
                if name.startswith(patch.TEST_PREFIX) and callable(getattr(target, name)):
                    setattr(target, name, self._wrap(getattr(target, name)))
            return target
        return self._wrap(target)

    def _wrap(self, function):
        # One wrapper applies all the patches of a function, the innermost first.
        is_ours = getattr(function, "_patched", None) is not None
        patchings = [*function._own, self] if is_ours else [self]
        inner = function._patched if is_ours else function

        def patched(*args, **keywords):
            try:
                for patcher in patchings:
                    made = patcher.__enter__()
                    if patcher.passes_argument:
                        args = (*args, made)
                    elif isinstance(patcher, _Multiple):
                        keywords.update(made)
                return inner(*args, **keywords)
            finally:
                for patcher in patchings[::-1]:
                    patcher.__exit__()

        functools.update_wrapper(patched, function)
        patched._patched = inner
        patched._own = patchings
        patched.patchings = [*getattr(function, "patchings", []), self]
        return patched


class _Attribute(_Patcher):
    def __init__(self, target, attribute, new, new_callable, options, autospec=None, spec=None):
        self.autospec, self.spec = autospec, autospec or spec
        self.target = target
        self.attribute = attribute
        self.new = new
        self.new_callable = new_callable
        self.options = options
        self.passes_argument = new is DEFAULT

    def __enter__(self):
        target = self._holder = self._find_holder()
        new = self.made = self._make(target) if self.passes_argument else self.new
        if self.spec and self.passes_argument:
            _model.set_spec(new, getattr(target, self.attribute) if self.spec is True else self.spec, self.autospec)
        self._restore = _model.save_attribute(target, self.attribute)
        is_method = self.autospec and isinstance(target, type) and inspect.isfunction(vars(target).get(self.attribute))
        setattr(target, self.attribute, _Method(new) if is_method else new)
        return new

    def _make(self, target):
        is_async = inspect.iscoroutinefunction(_model.stored(target, self.attribute))
        return (self.new_callable or (AsyncMock if is_async else MagicMock))(**self.options)

    def _find_holder(self):
        return _model.resolve(self.target) if isinstance(self.target, _Name) else self.target

    def get_original(self):
        return getattr(self._find_holder(), self.attribute), True

    @property
    def temp_original(self):
        patch_again = _model.save_attribute(self._holder, self.attribute)
        self._restore()
        original = getattr(self._holder, self.attribute)
        patch_again()
        return original


class _Method:
    def __init__(self, mock):
        self.mock = mock

    def __get__(self, instance, owner=None):
        return self.mock if instance is None else _Bound(self.mock, instance)


class _Bound:
    def __init__(self, mock, instance):
        self._mock = mock
        self._instance = instance

    def __call__(self, /, *args, **keywords):
        return self._mock(self._instance, *args, **keywords)

    def __getattr__(self, name):
        return getattr(self._mock, name)


class _Name(str):
    pass


class _Items(_Patcher):
    def __init__(self, in_dict, values=(), clear=False, **more):
        self.in_dict = in_dict
        self.values = dict(values, **more)
        self.clear = clear

    def __enter__(self):
        mapping = self.in_dict
        if _model.is_known(mapping) and isinstance(mapping, str):
            mapping = _model.resolve(mapping)
        self._restore = _model.save_items(mapping)
        if self.clear:
            mapping.clear()
        mapping.update(self.values)
        return mapping


class _Multiple(_Patcher):
    def __init__(self, target, spec=None, create=False, spec_set=None, autospec=None, new_callable=None, **new):
        target = _Name(target) if _model.is_known(target) and isinstance(target, str) else target
        self.patchers = [_Attribute(target, name, value, new_callable, {}) for name, value in new.items()]
        self.keywords = [name for name, value in new.items() if value is DEFAULT]

    def __enter__(self):
        made = {patcher.attribute: patcher.__enter__() for patcher in self.patchers}
        return {name: made[name] for name in self.keywords}

    def __exit__(self, *error):
        for patcher in self.patchers[::-1]:
            patcher.__exit__()
        return False


def _object(
    target, attribute, new=DEFAULT, spec=None, create=False, spec_set=None, autospec=None, new_callable=None, **options
):
    return _Attribute(target, attribute, new, new_callable, options, autospec, spec or spec_set)


def patch(target, new=DEFAULT, *arguments, **options):
    owner, _, attribute = target.rpartition(".")
    return _object(_Name(owner), attribute, new, *arguments, **options)


def _stopall():
    for patcher in _started[::-1]:
        patcher.stop()
    _started.clear()


patch.object = _object
patch.dict = _Items
patch.multiple = _Multiple
patch.stopall = _stopall
patch.TEST_PREFIX = "test"


def mock_open(mock=None, read_data=""):
    import io

    return MagicMock(side_effect=lambda *arguments, **options: io.StringIO(read_data))


def seal(mock):
    pass
