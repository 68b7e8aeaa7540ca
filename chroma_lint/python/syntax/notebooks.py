"""Jupyter's notebooks."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from chroma_lint.project.data_files import read_json
from chroma_lint.project.unreadable import Unreadable


def code_cells(notebook: bytes) -> Iterator[str]:
    """Without IPython's own lines."""
    with suppress(Unreadable, LookupError, TypeError):
        for cell in read_json(notebook)["cells"]:
            if cell["cell_type"] == "code":
                lines = "".join(cell["source"]).splitlines()
                yield "\n".join(line for line in lines if line.lstrip()[:1] not in ("%", "!"))
