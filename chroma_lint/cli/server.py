"""`chroma-lint server`."""

from __future__ import annotations

from argparse import Namespace

from chroma_lint.project.tables import CannotCheck


def run_server(_: Namespace) -> int:
    try:
        from chroma_lint.editor.server import serve
    except ImportError as error:
        raise CannotCheck(
            f"the server needs pygls 2 or later ({error}). Install chroma-lint with its editor extra: "
            "pip install 'PATH[editor]', where PATH is chroma-lint's checkout."
        ) from None
    return serve()
