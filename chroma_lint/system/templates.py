"""The committed examples from which developers copy their own `.env`."""

from __future__ import annotations

import posixpath
from contextlib import suppress

from chroma_lint.engine.codebase import Codebase
from chroma_lint.project.data_files import read_dotenv
from chroma_lint.project.unreadable import Unreadable

_NAMES = (".env.example", ".env.sample", ".env.template", ".env.dist", "env.example", "example.env", "sample.env")


def what_the_template_says(codebase: Codebase, variable: str, reader: str) -> str:
    """A clause for a message, or nothing. The template nearest above the file that reads the variable counts."""
    directory = reader
    while directory:
        directory = posixpath.dirname(directory)
        for path in (posixpath.join(directory, name) for name in _NAMES):
            with suppress(Unreadable):
                value = read_dotenv(codebase.content(path)).get(variable) if path in codebase.files else None
                if value is not None:
                    return f"{path} sets it to {value}" if value else f"{path} leaves it blank"
    return ""
