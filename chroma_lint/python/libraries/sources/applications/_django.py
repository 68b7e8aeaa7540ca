"""Django's settings, applications, test cases and management commands."""

import argparse
import contextlib
import importlib
import inspect
import sys
import unittest

import _django
import _django_web
import _model

_ABSENT = object()
_DEFAULTS = {"DEBUG": False, "INSTALLED_APPS": (), "MIDDLEWARE": ()}
_started = []


class _Settings:
    """Assigning a setting writes it on this object, which hides the module's."""

    def __init__(self):
        self._unknown = _model.unknown("Django's settings module isn't known", doubtful=True)
        self._source = None

    def _load(self):
        if self._source is None:
            name = _django.settings_module()
            self._source = self._unknown if name is None else importlib.import_module(name)
        return self._source

    def __getattr__(self, name):
        if not name.isupper():
            raise AttributeError(name)
        source = self._load()
        if source is self._unknown:
            return getattr(source, name)
        value = getattr(source, name, _DEFAULTS.get(name, _ABSENT))
        if value is _ABSENT:
            raise AttributeError(name)
        return value

    @property
    def configured(self):
        return self._source is not None

    def configure(self, default_settings=None, **options):
        self._source = argparse.Namespace(**options)


settings = _Settings()


class override_settings(contextlib.ContextDecorator):
    def __init__(self, **options):
        self._options = options

    def enable(self):
        self._undo = [_model.save_attribute(settings, name) for name in self._options]
        settings.__dict__.update(self._options)

    def disable(self, *error):
        for restore in self._undo:
            restore()
        return False

    __enter__ = enable
    __exit__ = disable

    def __call__(self, target):
        if not inspect.isclass(target):
            return contextlib.ContextDecorator.__call__(self, target)
        target._overridden = {**target._overridden, **self._options}
        return target


class AppConfig:
    def __init__(self, app_name=None, app_module=None):
        self.name = app_name

    def ready(self):
        pass


def _own_applications():
    """Each of the project's installed applications, with the name of its configuration class if that is given."""
    found = []
    for entry in settings.INSTALLED_APPS:
        package, _, config = entry.partition(".apps.")
        if _django.is_in_project(package):
            found.append((package, config))
    return found


def setup(*arguments, **options):
    if _started or (not settings.configured and _django.settings_module() is None):
        return
    _started.append(True)
    configs = []
    for package, chosen in _own_applications():
        importlib.import_module(package)
        if _django.is_in_project(f"{package}.apps"):
            for name, cls in vars(importlib.import_module(f"{package}.apps")).items():
                is_config = _model.is_known(cls) and inspect.isclass(cls) and issubclass(cls, AppConfig)
                if is_config and cls is not AppConfig and chosen in ("", name):
                    configs.append(cls(package))
    for package, _ in _own_applications():
        if _django.is_in_project(f"{package}.models"):
            importlib.import_module(f"{package}.models")
    for config in configs:
        config.ready()


class TestCase(unittest.TestCase):
    _overridden = {}

    def __init__(self, *arguments, **options):
        unittest.TestCase.__init__(self, *arguments, **options)
        self.client = self.async_client = _django_web.Client()

    @classmethod
    def setUpClass(cls):
        setup()
        cls.enterClassContext(override_settings(**cls._overridden))
        cls.setUpTestData()

    @classmethod
    def setUpTestData(cls):
        pass

    def settings(self, **options):
        return override_settings(**options)


class LiveServerTestCase(TestCase):
    @property
    def live_server_url(self):
        """Whatever is given the address may send anything there."""
        self.client._run_anything()
        return _model.unknown("it is the address of a test server", truth=True)


class ModelSignal:
    """The ORM isn't followed, so a receiver may run from the moment when it is connected."""

    def connect(self, receiver, *arguments, **options):
        _model.may_call("Django calls it when a model is saved or deleted, which isn't followed", receiver)

    def __getattr__(self, name):
        return _model.unknown("it belongs to Django")


model_signal = ModelSignal()


def receiver(signal, **options):
    def decorator(function):
        for each in signal if _model.is_known(signal) and isinstance(signal, (list, tuple)) else [signal]:
            each.connect(function, **options)
        return function

    return decorator


class DiscoverRunner:
    """The tests themselves are run from outside, in the state that `_begin` is called in."""

    _has_started = False

    def __init__(self, *arguments, **options):
        DiscoverRunner._has_started = True

    def run_tests(self, test_labels, *arguments, **options):
        self.setup_test_environment()
        suite = self.build_suite(test_labels)
        self.setup_databases()
        return self.run_suite(suite)

    def run_suite(self, suite, **options):
        return self._begin()

    def _begin(self, *arguments, **options):
        return _model.unknown("it belongs to Django")

    setup_test_environment = build_suite = setup_databases = _begin

    def __getattr__(self, name):
        return _model.unknown("it belongs to Django")


class BaseCommand:
    _model_calls = "handle"

    def __init__(self, *arguments, **options):
        self.stdout = self.stderr = self.style = _model.unknown("it belongs to Django")

    def add_arguments(self, parser):
        pass


def call_command(command_name, *args, **options):
    setup()
    if not isinstance(command_name, str):
        return _run(command_name, args, options)
    for package, _ in _own_applications():
        module = f"{package}.management.commands.{command_name}"
        if not _model.is_known(command_name) or _django.is_in_project(module):
            return _run(importlib.import_module(module).Command(), args, options)
    if command_name == "test":
        name = getattr(settings, "TEST_RUNNER", "")
        is_own = _django.is_in_project(name.rpartition(".")[0])
        (_model.resolve(name) if is_own else DiscoverRunner)().run_tests([])
    if command_name == "runserver":
        _django_web.Client()._run_anything()


def _run(command, words, options):
    parser = argparse.ArgumentParser()
    parser.set_defaults(verbosity=1)
    command.add_arguments(parser)
    return command.handle(**{**vars(parser.parse_args(words)), **options})


def execute_from_command_line(argv=None):
    words = (argv or sys.argv)[1:]
    if words:
        call_command(words[0], *words[1:])
