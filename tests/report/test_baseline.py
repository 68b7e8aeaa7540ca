import json
import os

import pytest

from tests.support.command import LEAK, STORE, command, git, reported, write

FILE = "chroma-lint-baseline.json"
CALL = 'chromadb.PersistentClient("data")'
ENTRY = {"path": "store.py", "code": "CHR001", "scope": "connect", "source": CALL, "admits": {}}


def record(*arguments):
    run = command("check", "--write-baseline", *arguments)
    assert run.status == 0, run.err


def entries(file):
    return json.loads(file.read_text())["findings"]


@pytest.fixture
def baselined(here):
    write(here, {"store.py": STORE})
    record()
    return here


def test_the_file_is_versioned_and_readable(baselined):
    assert json.loads((baselined / FILE).read_text()) == {"version": 2, "findings": [ENTRY]}
    assert command("check").out == "No findings (1 in the baseline). 1 site: 1 violation.\n"
    before = (baselined / FILE).read_bytes()
    record()
    assert (baselined / FILE).read_bytes() == before


@pytest.mark.parametrize(
    "source",
    [
        "# New\n\n" + STORE,
        STORE.replace("    ", "\t").replace("\n", "\r\n"),
        STORE.replace('("data")', "(  # where (and why)\n        'data',\n    )"),
        STORE.replace(CALL, f"(\n{CALL}\n)"),
        STORE.replace("def connect():\n   ", "def other():\n    pass\n\n\ndef connect(\n):"),
    ],
)
def test_it_survives_moving_and_reformatting(baselined, source):
    write(baselined, {"store.py": source.encode()})
    assert reported() == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"store.py": STORE.replace("    return", f"    {CALL}\n    return")}, ["store.py:6: CHR001"]),
        ({"store.py": STORE.replace(CALL, f"{CALL}, {CALL}")}, ["store.py:5: CHR001"]),
        ({"store.py": STORE.replace("connect", "other") + STORE}, ["store.py:5: CHR001"]),
        ({"other.py": STORE}, ["other.py:5: CHR001"]),
        ({"store.py": STORE.replace("data", "live")}, [f"{FILE}:5: CHR902", "store.py:5: CHR001"]),
        ({"store.py": ""}, [f"{FILE}:5: CHR902"]),
    ],
)
def test_it_admits_nothing_new(baselined, files, expected):
    write(baselined, files)
    assert reported() == expected


def test_javascript_survives_a_formatter(here):
    head = 'import { ChromaClient } from "chromadb";\n'
    write(here, {"a.ts": head + "export class A { open = () => new ChromaClient({host: 'db'}) }\nnew A().open()"})
    record()
    assert entries(here / FILE)[0]["scope"] == "A.open"
    call = 'new ChromaClient({\n      host: "db", // why\n    });'
    body = f"export class A {{\n  open = () =>\n    {call}\n}}\nnew A().open();"
    write(here, {"a.ts": head + body})
    assert reported() == []


def test_a_file_that_is_not_analysed_is_admitted_only_until_it_changes(here):
    write(here, {**LEAK, "store.py": STORE + "def broken(:\n"})
    record()
    assert reported() == []
    write(here, {"store.py": STORE + f"def broken(:\n    {CALL}\n"})
    assert any(finding.endswith("CHR901") for finding in reported())


def test_a_partial_run_neither_drops_nor_blames_the_other_entries(baselined):
    write(baselined, {"store.py": "", "app/new.py": STORE})
    record("app")
    record("--select=CHR101")
    assert [entry["path"] for entry in entries(baselined / FILE)] == ["app/new.py", "store.py"]
    assert reported("app") == []
    record()
    assert [entry["path"] for entry in entries(baselined / FILE)] == ["app/new.py"]


def test_the_setting_is_relative_to_the_root(here, monkeypatch):
    write(here, {"app/store.py": STORE, "chroma-lint.toml": "baseline = 'ci/known.json'"})
    monkeypatch.chdir(here / "app")
    assert "../ci/known.json: there is no such baseline" in command("check").err
    record()
    assert entries(here / "ci/known.json") == [{**ENTRY, "path": "app/store.py"}]
    assert reported() == []


def test_projects_can_share_a_file(here):
    git(write(here, {"store.py": STORE, "in/store.py": STORE, "in/chroma-lint.toml": ""}), "init")
    record("--baseline=all.json")
    assert [entry["path"] for entry in entries(here / "all.json")] == ["in/store.py", "store.py"]
    assert reported("--baseline=all.json") == reported("--baseline=all.json", "in") == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "invalid JSON"),
        ("<<<<<<< HEAD\n{}", "invalid JSON"),
        ("[]", "needs a `version`"),
        ('{"version": 1}', "needs a `version` and a list"),
        ('{"version": 3, "findings": []}', "has version 3"),
        ('{"version": 2, "findings": [{"code": "CHR001", "path": "a", "admits": []}]}', "needs an object of tests"),
        ('{"version": 2, "findings": [{"code": "CHR001", "path": "a", "admits": {"t": 1}}]}', "must say `writes`"),
        ('{"version": 1, "findings": [{"code": "CHR001"}]}', "entry 1 needs a `path`"),
        ('{"version": 1, "findings": [{"code": 1, "path": "a"}]}', "entry 1 needs a `path`"),
    ],
)
@pytest.mark.parametrize("arguments", [[], ["--write-baseline"]])
def test_a_damaged_or_newer_file_is_an_error_and_is_kept(here, content, message, arguments):
    write(here, {FILE: content})
    run = command("check", *arguments)
    assert run.status == 2
    assert run.err.startswith(f"chroma-lint: {FILE}: ")
    assert message in run.err
    assert (here / FILE).read_text() == content


def test_a_failed_write_leaves_the_old_file(baselined, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    write(baselined, {"other.py": STORE})
    monkeypatch.setattr(os, "fsync", full)
    assert "can't write the baseline: No space left" in command("check", "--write-baseline").err
    assert entries(baselined / FILE) == [ENTRY]
    assert sorted(os.listdir(baselined)) == [FILE, "other.py", "store.py"]
