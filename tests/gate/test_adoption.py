import re
import sys

from tests.support.command import LEAK, STORE, git, process, write
from tests.support.manual import URL, Reader, blocks
from tests.support.workflow import run_action

MOCKED = """
    import pytest

    @pytest.fixture(autouse=True)
    def no_chroma(monkeypatch):
        monkeypatch.setattr("chromadb.PersistentClient", lambda path: None)
"""
SHARED = 'import chromadb\n\nclient = chromadb.HttpClient("db")\nnotes = client.get_or_create_collection("notes")\n'
HOOK, WORKFLOW, _ = blocks("adoption.md", "yaml")


def a_test(name, body):
    return {f"notes/{name}.py": f"import shared\n\n\ndef {name}():\n    {body}\n"}


def test_the_guide_from_the_first_check_to_a_refused_pull_request(here, checkout, github, monkeypatch):
    """One test, because the environments take a while to build."""
    reader = Reader("adoption.md", checkout, here.parent, monkeypatch)
    flake8 = "flake8 --require-plugins=chroma-lint --select=CHR,E9"

    def commit():
        git(here, "add", "--all")
        run = git(here, "commit", "--message=Change", check=False)
        assert "chroma-lint..." in run.err, run.err
        return run

    git(
        write(here, {**LEAK, ".gitignore": "__pycache__/\ndata/\n", "pytest.ini": "[pytest]\npythonpath = .\n"}), "init"
    )
    install = reader.types(f"pip install git+{URL}@COMMIT")
    assert install.status == 0, install.err
    assert reader.types("chroma-lint check").status == reader.types(flake8).status == 1
    write(here, {".pre-commit-config.yaml": HOOK, ".github/workflows/chroma-lint.yml": WORKFLOW})
    assert reader.types("pre-commit install").status == 0
    assert "store.py:5:12: CHR001" in commit().err

    assert reader.types("chroma-lint check --diff").out.startswith("--- ")
    assert reader.types("chroma-lint check --fix").status == 0
    assert "default_database" in reader.types("chroma-lint sites").out
    assert "1 passed" in process(sys.executable, "-m", "pytest", "-q", PYTEST_DISABLE_PLUGIN_AUTOLOAD=1).out
    assert commit().status == 0

    write(here, {"shared.py": SHARED, **a_test("test_add", 'shared.notes.add(ids=["1"])')})
    assert commit().status == 1
    assert reader.types("chroma-lint check --write-baseline").status == 0
    assert reader.types("git add chroma-lint-baseline.json").status == 0
    write(here, a_test("test_count", "shared.notes.count()"))
    assert commit().status == reader.types(flake8).status == run_action(github, here).status == 0

    write(here, a_test("test_wipe", 'shared.client.delete_collection("notes")'))
    changed_file_only = process(*flake8.split(), "notes/test_wipe.py")
    for run in (commit(), reader.types(flake8), changed_file_only, action := run_action(github, here)):
        assert run.status == 1
        assert re.search(r"notes/test_wipe\.py:5:(5:)? CHR001", run.out + run.err)
    assert "::error file=notes/test_wipe.py,line=5," in action.out
    (here / "notes/test_wipe.py").unlink()

    write(here, {"archive.py": STORE})
    assert commit().status == 0, "no test reaches it yet"
    write(here, {"old/test_archive.py": "import archive\n\n\ndef test_connect():\n    archive.connect()\n"})
    assert "archive.py:5:12: CHR001" in commit().err, "a new test exposes a file that the commit doesn't touch"
    write(here, {"old/conftest.py": MOCKED})
    assert commit().status == 0
    (here / "old/conftest.py").unlink()
    assert "archive.py:5:12: CHR001" in commit().err, "so does a commit that only deletes"

    assert git(here, "rev-list", "--count", "HEAD").out == "4\n"
    assert not list((here.parent / "pre-commit").glob("*/py_env*/lib/*/site-packages/chromadb"))
    assert list((here.parent / "pre-commit").glob("*/py_env*/lib/*/site-packages/libcst"))
    assert reader.untyped == set()


def test_ruff_keeps_the_comments_once_it_is_told(here):
    def keeps(settings):
        write(here, {"store.py": "x = 1  # noqa: CHR001\n", "pyproject.toml": settings})
        process(sys.executable, "-m", "ruff", "check", "--select", "RUF", "--fix", "--no-cache")
        return "CHR001" in (here / "store.py").read_text()

    assert keeps(blocks("adoption.md", "toml")[0])
    assert not keeps("[tool.ruff]\n")
