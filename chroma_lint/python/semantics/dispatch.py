"""Python, as the engine asks for it."""

from __future__ import annotations

from chroma_lint.python.semantics.language import Python


class PythonSemantics(Python):
    pass
