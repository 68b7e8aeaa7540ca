import errno
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pytest

from chroma_lint.project.cache import DiskCache
from chroma_lint.project.discovery import load_root
from chroma_lint.project.memo import remember
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.results import Analysis, Destination, Finding, Place, SiteReport, Step, Visit
from tests.support.command import COMMAND, LEAK, REPOSITORY, STORE, command, git, process, reported, write

SAFE_STORE = STORE.replace('PersistentClient("data")', "EphemeralClient()")
PLACE = Place("caf\udce9.py", 3, 4)
TRACE = (Step(PLACE, "note"),)
WHERE = (Destination("directory", "data", "t", "d"),)
ANALYSIS = Analysis(
    (Finding("CHR001", PLACE, "message", "remedy", TRACE),),
    (
        SiteReport(
            PLACE, "C", "proven", "why", {"bare": WHERE}, (Visit("test", WHERE, "proven", "why", TRACE),), "reads"
        ),
    ),
)


@pytest.fixture
def store(tmp_path):
    return DiskCache(tmp_path / "cache")


def entries(store):
    return sorted(store.directory.glob("*.entry"))


def test_a_value_outlives_its_store(store):
    store.put("../key\0", {"a": [1, None]})
    assert DiskCache(store.directory.parent).get("../key\0") == {"a": [1, None]}
    assert store.get("other") is None


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-1], lambda data: data.replace(b"leak", b"safe"), lambda data: b"\xff"],
)
def test_damage_is_a_miss_and_heals(store, damage):
    store.put("key", ["leak"])
    (entry,) = entries(store)
    entry.write_bytes(damage(entry.read_bytes()))
    assert store.get("key") is None
    store.put("key", ["leak"])
    assert store.get("key") == ["leak"]


def test_a_directory_that_cannot_be_written_is_a_miss(tmp_path):
    store = DiskCache(write(tmp_path, {"file": ""}) / "file")
    store.put("key", 1)
    assert store.get("key") is None


def test_a_kill_in_mid_write_leaves_the_old_value(store):
    store.put("key", "old")
    script = f"""
import os, pathlib
from chroma_lint.project.cache import DiskCache
os.replace = lambda *paths: os._exit(9)
DiskCache(pathlib.Path({str(store.directory.parent)!r})).put("key", "new")
"""
    assert process(sys.executable, "-c", script).status == 9
    assert store.get("key") == "old"


def test_racing_writers_never_give_a_mixture(store):
    values = [letter * 200_000 for letter in "abcd"]

    def race(value):
        own = DiskCache(store.directory.parent)
        return [own.put("key", value) or own.get("key") for _ in range(20)]

    with ThreadPoolExecutor(4) as pool:
        assert {seen for results in pool.map(race, values) for seen in results} <= set(values)


def test_the_size_is_bounded_and_what_is_used_stays(tmp_path):
    store = DiskCache(write(tmp_path, {"other.entry": "x" * 50_000}), max_bytes=20_000)
    store.put("used", "u")
    for number in range(100):
        for entry in entries(store):  # Time passes.
            os.utime(entry, (0, entry.stat().st_mtime - 1))
        assert store.get("used") == "u"
        store.put(str(number), "x" * 1000)
    assert sum(entry.stat().st_size for entry in entries(store)) < 20_000 * 1.3
    assert store.get("0") is None
    assert (tmp_path / "other.entry").exists()


def test_git_ignores_a_cache_inside_a_repository(here):
    git(here, "init")
    DiskCache(here / "cache").put("key", 1)
    assert git(here, "status", "--porcelain").out == ""


def test_an_edit_to_the_analyzer_makes_a_new_cache(tmp_path):
    shutil.copytree(REPOSITORY / "chroma_lint", tmp_path / "chroma_lint", ignore=shutil.ignore_patterns("__pycache__"))
    script = (
        "from chroma_lint.project.cache import DiskCache; s = DiskCache(); print(s.get('version')); s.put('version', 1)"
    )

    def found():
        return process(sys.executable, "-c", script, cwd=tmp_path, CHROMA_LINT_CACHE_DIR=tmp_path / "cache").out

    assert [found(), found()] == ["None\n", "1\n"]
    with open(tmp_path / "chroma_lint/names.py", "a") as file:
        file.write("\n")
    assert found() == "None\n"


def computes(store, project):
    """Whether the result had to be worked out afresh."""
    calls = []

    def compute():
        calls.append(project.read("a.py"))
        project.is_ignored("local.py")
        with suppress(Unreadable):
            project.read(".env")
        return ANALYSIS

    result = remember(store, project, "name", Analysis, compute)
    assert repr(result) == repr(ANALYSIS)
    return bool(calls)


def same_size_and_time(root):
    status = (root / "a.py").stat()
    os.utime(write(root, {"a.py": "x = 2"}) / "a.py", ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        same_size_and_time,
        lambda root: write(root, {"conftest.py": ""}),
        lambda root: (root / "b.py").unlink(),
        lambda root: write(root, {".env": "A=1"}),
        lambda root: write(root, {".gitignore": ".env\nlocal.py"}),
        lambda root: write(root, {"chroma-lint.toml": "all-code = true"}),
        lambda root: os.symlink("a.py", root / "c.py"),
    ],
)
def test_a_result_stands_until_something_that_it_depends_on_changes(here, store, change):
    write(here, {"a.py": "x = 1", "b.py": "", ".gitignore": ".env", "chroma-lint.toml": ""})
    assert [computes(store, load_root(here)) for _ in range(2)] == [True, False]
    change(here)
    assert [computes(store, load_root(here)) for _ in range(2)] == [True, False]


def test_a_buffer_never_answers_for_the_file_on_disk(here, store):
    write(here, {"a.py": "x = 1"})
    assert computes(store, replace(load_root(here), overlay={"a.py": b"x = 2"}))
    assert computes(store, replace(load_root(here), overlay={"a.py": b"x = 3"}))
    assert computes(store, load_root(here))


def test_results_are_the_same_cold_warm_and_without_the_cache(here):
    write(here, LEAK)
    cold = command("check", "--format=json")
    assert "CHR001" in cold.out
    assert command("check", "--format=json") == command("check", "--format=json", "--no-cache") == cold
    write(here, {"store.py": SAFE_STORE})
    assert reported() == []
    assert sorted(os.listdir(here)) == sorted(LEAK)


def test_runs_at_once_agree(here, tmp_path):
    write(here, LEAK)
    with ThreadPoolExecutor(3) as pool:
        runs = pool.map(lambda _: process(*COMMAND, "check", CHROMA_LINT_CACHE_DIR=tmp_path / "cache"), range(3))
    assert set(runs) == {command("check", "--no-cache")}


def test_a_check_survives_damage_to_every_entry(here, store, monkeypatch):
    monkeypatch.setenv("CHROMA_LINT_CACHE_DIR", str(store.directory.parent))
    write(here, LEAK)
    cold = command("check")
    assert len(entries(store)) > len(LEAK)
    for entry in entries(store):
        entry.write_bytes(entry.read_bytes()[:-20])
    assert command("check") == cold


def test_a_read_only_cache_still_answers_and_notices_a_change(here, store, monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError(errno.EROFS, "Read-only file system")

    monkeypatch.setenv("CHROMA_LINT_CACHE_DIR", str(store.directory.parent))
    write(here, {**LEAK, "store.py": SAFE_STORE})
    assert reported() == []
    for name in ("replace", "utime", "unlink", "mkdir"):  # Permissions mean nothing to root.
        monkeypatch.setattr(os, name, refuse)
    assert reported() == []
    (here / "store.py").write_text(STORE)
    assert reported() == ["store.py:5: CHR001"]


@pytest.mark.parametrize("in_git", [True, False])
def test_a_cache_that_came_with_the_commit_is_not_believed(here, monkeypatch, in_git):
    monkeypatch.setenv("CHROMA_LINT_CACHE_DIR", str(here / ".cache"))
    git(write(here, LEAK), "init")
    with monkeypatch.context() as patch:
        patch.setattr("chroma_lint.analysis.analyse", lambda *arguments, **options: Analysis((), ()))
        assert reported() == []
    assert reported() == [], "the cache is in use while git doesn't track it"
    git(here, "add", "--force", ".cache")
    if not in_git:
        shutil.rmtree(here / ".git")
    assert reported() == ["store.py:5: CHR001"]


def test_no_cache_writes_nothing(here, monkeypatch):
    monkeypatch.setenv("CHROMA_LINT_CACHE_DIR", str(write(here, LEAK).parent / "cache"))
    assert reported("--no-cache") == ["store.py:5: CHR001"]
    assert not (here.parent / "cache").exists()


def test_a_warm_run_imports_neither_a_parser_nor_the_engine(here):
    write(here, LEAK)
    cold, warm = (process(*COMMAND, "check", PYTHONPROFILEIMPORTTIME=1) for _ in range(2))
    assert (warm.status, warm.out) == (1, cold.out)
    assert "chroma_lint.engine" in cold.err
    assert [name for name in ("libcst", "tree_sitter", "chroma_lint.engine", "chromadb") if name in warm.err] == []
