"""What a runner does to its process before it loads any plugin, conftest or test."""

from __future__ import annotations

from contextlib import suppress

from chroma_lint.engine.values import NONE, Arguments, Const, Native, Value
from chroma_lint.python.runners.children import run_as_main
from chroma_lint.python.runners.config import MANAGE, Config
from chroma_lint.python.runners.environment import prepare_environment
from chroma_lint.python.runners.interpreter import add_to_path
from chroma_lint.python.semantics.finder import Location
from chroma_lint.python.semantics.host import from_host
from chroma_lint.python.semantics.language import Python

_COMMAND_LINES = {"pytest": ["pytest"], "unittest": ["python -m unittest", "discover"], "django": [MANAGE, "test"]}


class _TestsBegin(Exception):
    """Leaves the calls that a runner's tests run inside, with all that they have set up still in place."""


def start_runner(py: Python, config: Config) -> None:
    py.it.set_attribute(py.library.external("sys"), "argv", from_host(_COMMAND_LINES[config.runner]))
    for directory in reversed(config.paths("pythonpath")):
        add_to_path(py, directory)
    if config.runner == "pytest":
        prepare_environment(py, config)
        py.imports.load("pytest")
        return
    add_to_path(py, config.directory)
    py.imports.load("unittest")
    if config.runner == "django":
        _start_django(py, config)


def _start_django(py: Python, config: Config) -> None:
    def begin(_: Arguments) -> Value:
        if not py.it.uncertainty:
            raise _TestsBegin
        return NONE

    py.it.set_attribute(py.library.value("_django.DiscoverRunner"), "_begin", Native("begin", begin))
    with suppress(_TestsBegin), py.it.detached():
        run_as_main(py, Location(config.within(MANAGE), None), "")
        if not py.it.truth(py.it.get_attribute(py.library.value("_django.DiscoverRunner"), "_has_started")):
            py.it.apply(py.library.value("_django.call_command"), Const("test"))
