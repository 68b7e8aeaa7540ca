"""Only for the project's own packages, which lie on the disk."""

import contextlib
import importlib
from pathlib import Path


def files(anchor=None, *, package=None):
    anchor = anchor or package
    module = importlib.import_module(anchor) if isinstance(anchor, str) else anchor
    return Path(module.__path__[0]) if hasattr(module, "__path__") else Path(module.__file__).parent


def as_file(path):
    return contextlib.nullcontext(path)


def read_text(package, resource, *arguments, **options):
    return (files(package) / resource).read_text()
