"""What a runner does to its process before it loads any plugin, conftest or test."""

from __future__ import annotations

from chroma_lint.python.runners.config import Config
from chroma_lint.python.runners.environment import prepare_environment
from chroma_lint.python.runners.interpreter import add_to_path
from chroma_lint.python.semantics.host import from_host
from chroma_lint.python.semantics.language import Python


def start_runner(py: Python, config: Config) -> None:
    prepare_environment(py.process, config)
    for directory in reversed(config.paths("pythonpath")):
        add_to_path(py, directory)
    py.imports.load("pytest")
    py.it.set_attribute(py.library.external("sys"), "argv", from_host(["pytest"]))
