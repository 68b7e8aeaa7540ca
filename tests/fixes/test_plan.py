from dataclasses import replace

import pytest

from chroma_lint.fixes.plan import FixPlan
from chroma_lint.fixes.proof import index, objection
from chroma_lint.results import Analysis, Destination, Finding, Place, SiteReport
from tests.support.command import write
from tests.support.fixing import SUITE, codes, fix

SETS_FLAG = 'import os\n\nos.environ["UNIT_TEST_MODE"] = "{}"\n'
SWITCHED = 'chromadb.HttpClient(database="unit_test" if os.getenv("UNIT_TEST_MODE") == "{}" else "default_database")'
OLD_WRAPPER = "from langchain_community.vectorstores import Chroma\n"


def store(call="chromadb.HttpClient()"):
    return {"app/store.py": f"import os\n\nimport chromadb\n\n\ndef connect():\n    return {call}\n"}


def cured(root, files):
    write(root, files)
    assert codes(root)
    plan = fix(root)
    assert plan.declined == ()
    assert codes(root) == []
    assert fix(root) == FixPlan({}, (), (), ())
    return plan


@pytest.mark.parametrize(
    "call",
    [
        'chromadb.HttpClient("chroma.invalid")',
        "chromadb.HttpClient(database=chromadb.DEFAULT_DATABASE)",
        'chromadb.HttpClient(tenant="default_tenant")',
        'chromadb.PersistentClient("data", None, "default_tenant", "default_database")',
        'chromadb.HttpClient(**{"host": "chroma.invalid", "database": "default_database"})',
        'chromadb.HttpClient(**dict(host="chroma.invalid")).heartbeat()',
    ],
)
def test_a_leak_is_cured_and_the_flag_is_set(tmp_path, call):
    plan = cured(tmp_path, SUITE | store(call))
    assert sorted(plan.edits) == ["app/store.py", "tests/conftest.py"]
    assert plan.notes == ()


@pytest.mark.parametrize("word", ["true", "1", "yes"])
def test_the_word_that_the_suite_sets_is_accepted(tmp_path, word):
    plan = cured(tmp_path, SUITE | store() | {"tests/conftest.py": SETS_FLAG.format(word)})
    assert list(plan.edits) == ["app/store.py"]
    assert f'== "{word}"'.encode() in plan.edits["app/store.py"]


@pytest.mark.parametrize("word", ["true", "1"])
def test_the_flag_is_set_to_the_word_that_the_code_accepts(tmp_path, word):
    plan = cured(tmp_path, SUITE | store(SWITCHED.format(word)))
    assert plan.edits == {"tests/conftest.py": SETS_FLAG.format(word).encode()}
    (note,) = plan.notes
    assert "'unit_test'" in note


def test_the_word_may_stand_before_the_flag(tmp_path):
    call = 'chromadb.HttpClient(database="test" if "True" == os.getenv("UNIT_TEST_MODE") else "default_database")'
    assert cured(tmp_path, SUITE | store(call)).edits == {"tests/conftest.py": SETS_FLAG.format("True").encode()}


def test_the_word_that_the_code_accepts_wins_over_one_that_a_script_sets(tmp_path):
    plan = cured(tmp_path, SUITE | store(SWITCHED.format("true")) | {"Makefile": "UNIT_TEST_MODE=1 pytest\n"})
    assert plan.edits == {"tests/conftest.py": SETS_FLAG.format("true").encode()}


def test_tests_never_join_production_in_a_database_named_for_tests(tmp_path):
    inverted = 'chromadb.HttpClient(database="default_database" if os.getenv("UNIT_TEST_MODE") else "unit_test")'
    write(tmp_path, SUITE | store(inverted) | {"tests/conftest.py": SETS_FLAG.format("true")})
    assert codes(tmp_path) == ["CHR001", "CHR004"]
    assert b'return "unit_test_2"' in fix(tmp_path).edits["app/store.py"]
    assert codes(tmp_path) == ["CHR004"]


def test_a_test_package_that_imports_the_code_needs_an_earlier_conftest(tmp_path):
    early = {"tests/__init__.py": "from app import store\n\nstore.connect()\n"}
    assert sorted(cured(tmp_path, SUITE | store() | early).edits) == ["app/store.py", "conftest.py"]


def test_a_unittest_suite_gets_no_conftest(tmp_path):
    test = (
        "import unittest\n\nfrom app import store\n\n\n"
        "class T(unittest.TestCase):\n    def test_a(self):\n        store.connect()\n"
    )
    plan = cured(tmp_path, store() | {"app/__init__.py": "", "tests/test_store.py": test})
    assert sorted(plan.edits) == ["app/store.py", "tests/test_store.py"]


def test_a_client_in_a_test_needs_no_flag(tmp_path):
    plan = cured(tmp_path, {"tests/test_a.py": "import chromadb\n\n\ndef test_a():\n    chromadb.HttpClient()\n"})
    assert b"UNIT_TEST_MODE" not in b"".join(plan.edits.values())


def test_a_mocked_test_is_not_made_to_create_a_database(tmp_path):
    mocked = (
        "from unittest.mock import patch\n\nfrom app import store\n\n\n"
        'def test_a():\n    with patch("chromadb.HttpClient"):\n        store.connect()\n'
    )
    plan = cured(tmp_path, SUITE | store() | {"tests/test_mocked.py": mocked})
    assert b"AdminClient" not in plan.edits["app/store.py"]
    assert "create 'unit_test'" in plan.notes[0]


def test_the_projects_own_client_class(tmp_path):
    cls = 'class ChromaClient:\n    def __init__(self, host, database="default_database"):\n        self.d = database\n'
    code = f'{cls}\n\ndef connect():\n    return ChromaClient("chroma.invalid", "default_database")\n'
    plan = cured(tmp_path, SUITE | {"app/store.py": code})
    assert b'"unit_test" if _unit_test_mode() else "default_database"' in plan.edits["app/store.py"]


@pytest.mark.parametrize(
    "call", ['Chroma(persist_directory="data")', 'Chroma.from_texts(["a"], None, None, None, "notes", "data")']
)
def test_a_wrapper_without_a_database_gets_a_temp_directory(tmp_path, call):
    plan = cured(tmp_path, SUITE | {"app/store.py": f"{OLD_WRAPPER}\n\ndef connect():\n    return {call}\n"})
    edited = plan.edits["app/store.py"].decode()
    assert edited.startswith(f"import os\nimport tempfile\n\n{OLD_WRAPPER}")
    assert '_test_directory_for("data") if _unit_test_mode() else "data"' in edited
    assert plan.notes == ()


def test_tests_that_only_read_are_told_that_the_data_stays_behind(tmp_path):
    plan = cured(tmp_path, SUITE | store('chromadb.HttpClient().get_collection("notes").get()'))
    assert "starts empty" in plan.notes[0]


def test_one_hopeless_site_does_not_hold_up_the_others(tmp_path):
    wrapper = f"{OLD_WRAPPER}\n\ndef test_a():\n    Chroma(**{{'persist_directory': 'data'}})\n"
    write(tmp_path, SUITE | store() | {"tests/test_wrapper.py": wrapper})
    plan = fix(tmp_path)
    assert [finding.place.path for finding in plan.fixed] == ["app/store.py"]
    ((finding, reason),) = plan.declined
    assert finding.place.path == "tests/test_wrapper.py"
    assert "takes no database" in reason
    assert codes(tmp_path) == ["CHR001"]


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (store('chromadb.HttpClient().set_tenant("default_tenant")'), "still reach"),
        (store() | {"app/__init__.py": SETS_FLAG.format("true")}, "production"),
    ],
    ids=["switched-back", "production-sets-the-flag"],
)
def test_an_edit_that_fails_its_proof_is_declined(tmp_path, files, reason):
    write(tmp_path, SUITE | files)
    plan = fix(tmp_path)
    assert (plan.edits, plan.fixed) == ({}, ())
    assert reason in plan.declined[0][1]


PRODUCTION = Destination("server", "chroma.invalid", "default_tenant", "default_database")
SITE = SiteReport(Place("a.py", 1), "chromadb.HttpClient", "violation", "", {"production": (PRODUCTION,)})
MOVED = replace(SITE, place=Place("a.py", 9), verdict="proven")
OLD = Finding("CHR008", Place("a.py", 2), "", "")


@pytest.mark.parametrize(
    ("findings", "sites", "reason"),
    [
        ([OLD], [], "which calls"),
        ([OLD], [replace(MOVED, verdict="unreached")], "unreached"),
        ([OLD, OLD], [MOVED], "new CHR008"),
        ([OLD], [replace(MOVED, worlds={"production": ()})], "production's client"),
    ],
)
def test_objections(findings, sites, reason):
    before = index(Analysis((OLD,), (SITE,)))
    shifted = index(Analysis((replace(OLD, place=Place("a.py", 10)),), (MOVED,)))
    assert objection(before, shifted, [("a.py", 0)], ()) is None
    assert reason in objection(before, index(Analysis(tuple(findings), tuple(sites))), [("a.py", 0)], ())
