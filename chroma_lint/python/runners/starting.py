"""How Python starts programs in another language, and how its own are started from there."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from chroma_lint.engine.codebase import Codebase
from chroma_lint.python.index.commands import Commands
from chroma_lint.python.index.starters import may_start_programs
from chroma_lint.results import Place

_COMMAND_LINES = ("node ", "npm ", "npx ")
"""A library may be handed one."""
_TAKE_A_MODULE = ("-m", "-c", "uvicorn", "gunicorn", "hypercorn", "daphne", "flask", "celery")


class PythonStarting:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase

    def starts_processes(self, path: str) -> bool:
        scan = self._codebase.scan(path)
        has_line = any(text.startswith(start) for start in _COMMAND_LINES for text in scan.texts.holding(start))
        return has_line or may_start_programs(scan)

    def lines_of_runners(self) -> Iterable[tuple[Place, str]]:
        return ()

    def spellings(self, path: str) -> Iterator[tuple[str, ...]]:
        yield (path,)
        parts = path.removesuffix(".py").removesuffix("/__main__").removesuffix("/__init__").split("/")
        modules = [".".join(parts[start:]) for start in range(len(parts))]
        yield from ((program, module) for module in modules for program in _TAKE_A_MODULE)
        installed = self._codebase.shared(Commands).installed
        yield from ((command,) for command, target in installed.items() if target.partition(":")[0] in modules)
