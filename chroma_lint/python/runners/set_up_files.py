"""Where a suite's set-up belongs, if it is to run before any of the project's code is imported."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import PurePosixPath

from chroma_lint.engine.codebase import Codebase
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.results import SuiteStart

_TEST_DIRECTORIES = ("test", "tests")
_PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_SHARED_FILES = ("pyproject.toml", "tox.ini", "setup.cfg")


def starts_of(codebase: Codebase, tests: Iterable[str]) -> list[SuiteStart]:
    groups: dict[tuple[str, str, str], list[str]] = {}
    for test in tests:
        directories = _directories_above(codebase, test)
        runner = "pytest" if _uses_pytest(codebase, test, directories) else "unittest"
        # unittest has no conftest, and `discover -s tests` doesn't import the package either.
        set_up = _conftest_for(codebase, directories) if runner == "pytest" else test
        groups.setdefault((runner, "/".join(directories[0].parts), set_up), []).append(test)
    return [SuiteStart(*group, tuple(members)) for group, members in groups.items()]


def _directories_above(codebase: Codebase, test: str) -> list[PurePosixPath]:
    """Outermost first. pytest loads no conftest above its configuration."""
    directories = []
    for directory in PurePosixPath(test).parents:
        directories.append(directory)
        if any(str(directory / name) in codebase.files for name in (*_PYTEST_FILES, *_SHARED_FILES)):
            break
    return directories[::-1]


def _uses_pytest(codebase: Codebase, test: str, directories: list[PurePosixPath]) -> bool:
    root, imports = directories[0], codebase.scan(test).imports
    own = [*(each / "conftest.py" for each in directories), *(root / name for name in _PYTEST_FILES)]
    shared = [path for name in _SHARED_FILES if (path := str(root / name)) in codebase.files]
    return (
        any(str(path) in codebase.files for path in own)
        or any(codebase.spells(path, "pytest") for path in shared)
        or "pytest" in imports
        or not codebase.spells(test, "TestCase")
    )


def _conftest_for(codebase: Codebase, directories: list[PurePosixPath]) -> str:
    """The outermost that there is, or else a new one among the tests."""
    depth = next((index for index, each in enumerate(directories) if each.name in _TEST_DIRECTORIES), 0)
    loads = codebase.shared(PythonLoads)
    for directory in directories[: depth + 1]:
        conftest, package = str(directory / "conftest.py"), str(directory / "__init__.py")
        if directory != directories[0] and package in codebase.files and any(loads(package)):
            break  # The package is imported before its conftest, and imports more.
        if conftest in codebase.files or directory == directories[depth]:
            return conftest
    return str(directories[0] / "conftest.py")
