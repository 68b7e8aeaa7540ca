import os
import shlex
import sys
from pathlib import Path

import yaml

from tests.support.command import LEAK, STORE, git, process, write
from tests.support.manual import blocks

MOCKED = """
    import pytest

    @pytest.fixture(autouse=True)
    def no_chroma(monkeypatch):
        monkeypatch.setattr("chromadb.PersistentClient", lambda path: None)
"""
JAVASCRIPT_LEAK = """
    import { test } from "node:test";
    import { ChromaClient } from "chromadb";

    test("connects", () => new ChromaClient({ host: "db" }));
"""


def test_the_guide_with_real_commits(here, checkout, monkeypatch):
    """One test, because pre-commit takes a while to build the hook's environment."""
    monkeypatch.setenv("PRE_COMMIT_HOME", str(here.parent / "pre-commit"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    guide = [line for block in blocks("adoption.md", "sh") for line in block.splitlines()]

    def follow(line):
        assert line in guide
        program, *arguments = shlex.split(line)
        return process(Path(sys.executable).with_name(program), *arguments)

    def commit():
        git(here, "add", "--all")
        run = git(here, "commit", "--message=Change", check=False)
        assert "chroma-lint..." in run.err, run.err
        return run

    git(write(here, {**LEAK, ".gitignore": "__pycache__/\ndata/\n"}), "init")
    config = yaml.safe_load(blocks("adoption.md", "yaml")[0])
    config["repos"][0].update(repo=str(checkout), rev=git(checkout, "rev-parse", "HEAD").out.strip())
    write(here, {".pre-commit-config.yaml": yaml.safe_dump(config)})
    assert follow("pre-commit install").status == 0

    assert follow("chroma-lint check").status == 1
    refused = commit()
    assert refused.status == 1
    assert "store.py:5:12: CHR001" in refused.err

    assert follow("chroma-lint check --diff").out.startswith("--- ")
    assert follow("chroma-lint check --fix").status == 0
    assert "default_database" in follow("chroma-lint sites").out
    assert "1 passed" in process(sys.executable, "-m", "pytest", "-q", PYTEST_DISABLE_PLUGIN_AUTOLOAD=1).out
    assert commit().status == 0

    write(here, {"web/package.json": '{"scripts": {"test": "node --test"}}', "web/a.test.mjs": JAVASCRIPT_LEAK})
    assert commit().status == 1
    assert follow("chroma-lint check --write-baseline").status == 0
    assert commit().status == 0

    write(here, {"archive.py": STORE})
    assert commit().status == 0, "no test reaches it yet"
    write(here, {"old/test_archive.py": "import archive\n\n\ndef test_connect():\n    archive.connect()\n"})
    write(here, {"pytest.ini": "[pytest]\npythonpath = .\n"})
    assert "archive.py:5:12: CHR001" in commit().err, "a new test exposes a file that the commit doesn't touch"

    write(here, {"old/conftest.py": MOCKED})
    assert commit().status == 0
    (here / "old/conftest.py").unlink()
    assert "archive.py:5:12: CHR001" in commit().err, "so does a commit that only deletes"
    assert git(here, "rev-list", "--count", "HEAD").out == "4\n"
    assert not list((here.parent / "pre-commit").glob("*/py_env*/lib/*/site-packages/chromadb"))
    assert list((here.parent / "pre-commit").glob("*/py_env*/lib/*/site-packages/libcst"))
