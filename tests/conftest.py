import os

import pytest

from tests.support.skipping import skip_eagerly

# What a developer's shell, a git hook or a CI job may have set, and would change what the command does.
_OUTSIDE_INFLUENCES = ("NO_COLOR", "FORCE_COLOR", "GITHUB_STEP_SUMMARY", "GITHUB_WORKSPACE", "CHROMA_LINT_DEBUG")
_GIT_LOCATIONS = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """Keeps every test, and every process that one starts, out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "CHROMA_LINT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        for name in (*_OUTSIDE_INFLUENCES, *_GIT_LOCATIONS):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working directory."""
    directory = tmp_path.resolve() / "project"
    directory.mkdir()
    monkeypatch.chdir(directory)
    return directory


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """Runs a small project as it is, and with every call skipped that could be in a large one."""
    monkeypatch.setenv("CHROMA_LINT_DEBUG", "1")
    if request.param == "large":
        skip_eagerly(monkeypatch)
