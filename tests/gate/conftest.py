import shutil

import pytest

from tests.support.command import REPOSITORY, git
from tests.support.workflow import serving


@pytest.fixture
def github(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("github")) as server:
        yield server


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A git repository with chroma-lint as it is in the working tree, on the branch `main` and tagged `COMMIT`."""
    root = tmp_path_factory.mktemp("checkout")
    shutil.copytree(REPOSITORY / "chroma_lint", root / "chroma_lint", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("action", "fixtures/default-database"):
        shutil.copytree(REPOSITORY / name, root / name)
    for name in ("pyproject.toml", "README.md", "action.yml", ".pre-commit-hooks.yaml", ".gitignore"):
        shutil.copy(REPOSITORY / name, root)
    for license_file in REPOSITORY.glob("LICENSE*"):
        shutil.copy(license_file, root)
    git(root, "init", "--initial-branch=main")
    git(root, "add", ".")
    git(root, "commit", "--message=chroma-lint")
    git(root, "tag", "COMMIT")
    return root
