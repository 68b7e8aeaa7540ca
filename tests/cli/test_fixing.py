import os

import pytest

from chroma_lint.fixes.plan import FixPlan
from chroma_lint.report.diff import unified_diff
from tests.support.command import LEAK, STORE, command, git, reported, write


def contents(root):
    return {path.name: path.read_bytes() for path in root.iterdir() if path.is_file()}


@pytest.fixture
def planned(here, monkeypatch):
    """Makes `--fix` want these edits, after doing something else in the meantime."""

    def set_plan(edits, meanwhile=lambda: None):
        def plan_fixes(outcome, options):
            meanwhile()
            return FixPlan(edits, (), ((outcome.findings[0], "why"),), ("one step",), outcome)

        monkeypatch.setattr("chroma_lint.fixes.plan.plan_fixes", plan_fixes)

    write(here, LEAK)
    return set_plan


def test_the_patch_is_what_fix_writes(here, monkeypatch):
    write(here, LEAK)
    before = contents(here)
    patch = command("check", "--diff")
    assert (patch.status, contents(here)) == (1, before)
    assert "--fix would fix 1 finding." in patch.err

    twin = write(here.parent / "twin", LEAK)
    git(twin, "apply", stdin=patch.out)
    fix = command("check", "--fix")
    assert fix.status == 0
    assert fix.err.startswith("Fixed 1 finding: ")
    assert contents(here) == contents(twin) != before
    assert reported("--fix") == []
    assert contents(here) == contents(twin)


@pytest.mark.parametrize("name", ["a.py", "my café.py", 'odd\n"\x1b.py'])
@pytest.mark.parametrize(
    ("before", "after"),
    [(None, b"a\n"), (b"a\r\n\xe9\r\n", b"b\r\n\xe9\r\n"), (b"a\rb", b"a\rc"), (b"a", b"a\n\x0cb\n")],
)
def test_git_applies_any_patch(here, name, before, after):
    write(here, {} if before is None else {name: before})
    git(here, "apply", stdin=unified_diff(name, before, after))
    assert (here / name).read_bytes() == after


def test_a_fix_keeps_permissions_and_passes_on_its_remarks(here, planned):
    (here / "store.py").chmod(0o751)
    planned({"store.py": STORE.encode() + b"# edited\n"})
    run = command("check", "--fix")
    assert run.status == 1
    assert run.err.splitlines()[1:] == ["Not fixed: store.py:5: CHR001: why", "Note: one step"]
    assert (here / "store.py").read_text().endswith("# edited\n")
    assert (here / "store.py").stat().st_mode & 0o777 == 0o751


def test_a_failed_write_undoes_the_others(here, planned):
    before = contents(here)
    planned({"conftest.py": b"", "store.py": b"", "test_store.py/impossible.py": b""})
    run = command("check", "--fix")
    assert (run.status, contents(here)) == (2, before)
    assert "nothing was fixed" in run.err


@pytest.mark.parametrize("cache", [[], ["--no-cache"]])
def test_an_edit_made_during_the_check_is_not_overwritten(here, planned, cache):
    command("check", *cache)
    planned({"store.py": b""}, meanwhile=lambda: write(here, {"store.py": "saved = True\n"}))
    assert "changed during the check" in command("check", "--fix", *cache).err
    assert (here / "store.py").read_text() == "saved = True\n"


def test_a_file_outside_the_analysis_is_not_overwritten(here, planned):
    write(here, {".gitignore": "conftest.py", "conftest.py": "mine = True\n"})
    planned({"conftest.py": b""})
    assert command("check", "--fix").status == 2
    assert os.path.getsize(here / "conftest.py") > 0
