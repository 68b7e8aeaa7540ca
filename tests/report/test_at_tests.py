"""Checking only the changed files shows what their tests expose."""

import json

import pytest

from tests.support.command import LEAK, TEST, command, reported, write

WRITER = TEST.replace("    connect()", '    connect().get_collection("notes").add(ids=["1"])')


def test_it_stands_at_the_test_only_if_the_clients_file_is_not_checked(here):
    write(here, {**LEAK, "other.py": ""})
    assert reported("test_store.py") == ["test_store.py:5: CHR001"]
    assert reported("test_store.py", "store.py") == reported() == ["store.py:5: CHR001"]
    assert reported("other.py") == []
    (finding,) = json.loads(command("check", "test_store.py", "--format=json").out)["findings"]
    assert finding["origin"] == {"path": "store.py", "line": 5, "column": 12}
    assert finding["message"].startswith("test_store.py::test_connect builds the client at store.py:5: it opens ")
    assert [test["name"] for test in finding["tests"]] == ["test_store.py::test_connect"]


def test_each_file_that_does_harm_is_named_but_not_each_that_connects(here):
    write(here, {**LEAK, "test_a.py": TEST, "test_b.py": WRITER, "test_c.py": WRITER})
    assert len(reported("test_a.py", "test_store.py")) == 1
    assert reported("test_a.py", "test_b.py", "test_c.py") == ["test_b.py:5: CHR001", "test_c.py:5: CHR001"]


def test_a_client_that_an_import_builds(here):
    idle = "import store\n\ndef test_nothing():\n    pass\n"
    write(here, {"store.py": LEAK["store.py"] + "client = connect()\n", "test_a.py": idle, "test_b.py": idle})
    assert [reported(name) for name in ("test_a.py", "test_b.py")] == [["test_a.py:1: CHR001"], ["test_b.py:1: CHR001"]]


def test_each_test_that_cannot_be_followed_shows_the_unproven_client(here):
    lost = "import store, plugins\n\ndef test_it():\n    eval(plugins.code())\n"
    write(here, {"store.py": LEAK["store.py"], "test_a.py": lost, "test_b.py": lost})
    assert [reported(name) for name in ("test_a.py", "test_b.py")] == [["test_a.py:4: CHR002"], ["test_b.py:4: CHR002"]]


def test_a_guard_that_a_stub_in_another_file_fools(here):
    stub = "import sys, unittest.mock\nsys.modules['pandas'] = unittest.mock.MagicMock()\n"
    write(
        here, {"conftest.py": stub, "test_a.py": "import pytest\n\ndef test_a():\n    pytest.importorskip('pandas')\n"}
    )
    assert reported("test_a.py") == ["test_a.py:4: CHR101"]


@pytest.mark.parametrize("path", ["store.py", "test_store.py"])
def test_a_noqa_at_either_end_silences_it_and_counts_as_used(here, path):
    write(here, {**LEAK, path: LEAK[path].rstrip() + "  # noqa: CHR001\n"})
    assert reported("test_store.py") == []
    assert reported() == ([] if path == "store.py" else ["store.py:5: CHR001"])


def test_github_and_sarif_point_at_the_test_too(here):
    write(here, LEAK)
    lines = command("check", "--format=github").out.splitlines()
    assert [line.split(",")[0] for line in lines[:-1]] == ["::error file=store.py", "::error file=test_store.py"]
    assert lines[-1].startswith("1 finding.")
    (result,) = json.loads(command("check", "--format=sarif").out)["runs"][0]["results"]
    assert result["relatedLocations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "test_store.py"
