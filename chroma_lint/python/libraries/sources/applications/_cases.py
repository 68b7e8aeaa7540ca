"""Libraries that give a test its cases or its data: parameterized, ddt, absl and factory_boy."""

import functools
import inspect
import sys
import unittest

import _model
import pytest


class param:
    def __init__(self, *args, **kwargs):
        self.args, self.kwargs = args, kwargs


def _is(value, kind):
    return _model.is_known(value) and isinstance(value, kind)


def _with_cases(test, cases):
    """Each case becomes a test of its own."""
    if inspect.isclass(test):
        for name, method in list(vars(test).items()):
            if name.startswith("test"):
                setattr(test, name, _with_cases(method, cases))
        return test

    @functools.wraps(test)
    def run(*own, _case):
        return test(*own, *_case.args, **_case.kwargs)

    return pytest.mark.parametrize("_case", cases)(run)


def _unpacked(case, *, with_dicts=True):
    if not _model.is_known(case):
        return param(*case)
    if isinstance(case, (tuple, list)):
        return param(*case)
    return case if isinstance(case, param) else param(**case) if with_dicts and isinstance(case, dict) else param(case)


class parameterized:
    def __init__(self, input, *arguments, **options):
        self._cases = input() if _model.is_true(callable(input)) else input

    def __call__(self, test):
        return _with_cases(test, [_unpacked(case, with_dicts=False) for case in self._cases])

    @classmethod
    def expand(cls, input, *arguments, **options):
        return cls(input)


def parameterized_class(attrs, input_values=None, *arguments, **options):
    names = [attrs] if isinstance(attrs, str) else attrs
    rows = attrs if input_values is None else [dict(zip(names, values)) for values in input_values]

    def decorator(cls):
        for index, row in enumerate(rows):
            name = f"{cls.__name__}_{index}"
            setattr(sys.modules[cls.__module__], name, type(name, (cls,), {**row, "__test__": True}))
        cls.__test__ = False
        return cls

    return decorator


def data(*values):
    return idata(values)


def idata(values, **options):
    def decorator(test):
        test._values = list(values)
        return test

    return decorator


def unpack(test):
    test._unpacks = True
    return test


def ddt(cls=None, **options):
    for name, test in [] if cls is None else list(vars(cls).items()):
        if inspect.isfunction(test) and hasattr(test, "_values"):
            spread = _unpacked if hasattr(test, "_unpacks") else param
            setattr(cls, name, _with_cases(test, [spread(value) for value in test._values]))
    return cls or ddt


def _absl_rows(testcases):
    is_listed = len(testcases) == 1 and not _is(testcases[0], (tuple, dict, str)) and not callable(testcases[0])
    return testcases[0] if is_listed else testcases


def parameters(*testcases):
    return lambda test: _with_cases(test, [_unpacked(case) for case in _absl_rows(testcases)])


def named_parameters(*testcases):
    def unnamed(case):
        return {key: case[key] for key in case if key != "testcase_name"} if _is(case, dict) else case[1:]

    return lambda test: _with_cases(test, [_unpacked(unnamed(case)) for case in _absl_rows(testcases)])


TestCase = unittest.TestCase


class Factory:
    """A declaration such as `Faker` gives an unknown value, and may call what it was handed."""

    def __new__(cls, **given):
        return cls.create(**given)

    @classmethod
    def create(cls, **given):
        owners = [owner for owner in reversed(cls.__mro__) if issubclass(owner, Factory) and owner is not Factory]
        declared = {name: value for owner in owners for name, value in vars(owner).items() if name[0] != "_"}
        values = {}
        for name, value in declared.items():
            if not _model.is_known(value) or inspect.isfunction(value):
                _model.may_call("factory_boy may call it", value)
                values[name] = _model.unknown("a factory declares it", doubtful=True)
            elif name not in ("Meta", "Params") and not isinstance(value, (classmethod, staticmethod)):
                values[name] = value
        model = getattr(cls.Meta, "model", None)
        if _model.is_true(callable(model)):
            return cls._create(model, **{**values, **given})
        return _model.unknown("a factory makes it", truth=True)

    @classmethod
    def _create(cls, model_class, *arguments, **values):
        return model_class(*arguments, **values)

    @classmethod
    def create_batch(cls, size, **given):
        return [cls.create(**given) for _ in range(size)]

    build = stub = create
    build_batch = stub_batch = create_batch


def register(factory_class=None, *arguments, **options):
    """pytest-factoryboy's. Which tests ask for its fixtures isn't followed."""
    if factory_class is None:
        return register
    if _model.unknown("a fixture of pytest-factoryboy may call the factory", doubtful=True):
        _model.apart(factory_class)
    return factory_class
