"""The fix for CHR005: set the flag before the suite's first import."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from chroma_lint.fixes.conventions import Conventions
from chroma_lint.fixes.document import open_document
from chroma_lint.fixes.top_level import end_of_imports, insert, with_import
from chroma_lint.project.tree import Project

_TEST_DIRECTORIES = ("test", "tests", "testing")
_TEST_FILE = re.compile(r"(?:test_.*|.*_test|tests?|conftest)\.py")
_PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_SHARED_FILES = ("pyproject.toml", "tox.ini", "setup.cfg")


def is_test_code(path: str) -> bool:
    *directories, name = path.split("/")
    return _TEST_FILE.fullmatch(name) is not None or any(each in _TEST_DIRECTORIES for each in directories)


def places_for_flag(project: Project, test: str) -> list[str]:
    """Files that may load before the test's imports, the most conventional first. They need not exist."""
    files = set(project.files)
    directories = list(PurePosixPath(test).parents)
    for depth, directory in enumerate(directories):
        if any(str(directory / name) in files for name in (*_PYTEST_FILES, *_SHARED_FILES)):
            del directories[depth + 1 :]  # pytest loads no conftest above its configuration
            break
    directories.reverse()
    root = directories[0]
    existing = [path for each in directories if (path := str(each / "conftest.py")) in files]
    uses_pytest = (
        existing
        or any(str(root / name) in files for name in _PYTEST_FILES)
        or any(b"pytest" in project.read(path) for name in _SHARED_FILES if (path := str(root / name)) in files)
        or b"pytest" in project.read(test)
        or b"TestCase" not in project.read(test)
    )
    packages = [path for each in directories if (path := str(each / "__init__.py")) in files and is_test_code(path)]
    if not uses_pytest:  # unittest has no conftest, and `discover -s tests` doesn't import the package either
        return [test, *packages]
    home = next((each for each in directories if each.name in _TEST_DIRECTORIES), root)
    outer = [path for path in existing if PurePosixPath(path).parent in (home, *home.parents)]
    return list(dict.fromkeys([*outer, str(home / "conftest.py"), str(root / "conftest.py"), *packages]))


def set_flag(path: str, data: bytes, conventions: Conventions) -> bytes:
    document = open_document(path, data)
    body = document.module.body
    index = end_of_imports(body, lambda package: package != "" and package not in conventions.own_packages)
    (assignment,) = document.statements(f'os.environ["{conventions.flag}"] = "{conventions.word}"')
    edited = with_import("os", insert(body, index, [assignment], gap=1), before=index)
    header = document.module.header if data.strip() else ()
    return document.save(document.module.with_changes(header=header, body=edited, has_trailing_newline=True))
