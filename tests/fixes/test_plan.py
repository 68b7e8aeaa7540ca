import pytest

from chroma_lint import analysis
from chroma_lint.check import Options, check
from chroma_lint.fixes.plan import plan_fixes
from chroma_lint.proof.bench import Bench
from tests.support.command import command, write
from tests.support.fixing import SUITE, codes, cured, fix

SETS_FLAG = 'import os\n\nos.environ["UNIT_TEST_MODE"] = "{}"\n'
SWITCHED = 'chromadb.HttpClient(database="unit_test" if os.getenv("UNIT_TEST_MODE") == "{}" else "default_database")'
OLD_WRAPPER = "from langchain_community.vectorstores import Chroma\n"


def store(call="chromadb.HttpClient()"):
    return {"app/store.py": f"import os\n\nimport chromadb\n\n\ndef connect():\n    return {call}\n"}


@pytest.mark.parametrize(
    "call",
    [
        'chromadb.HttpClient("chroma.invalid")',
        "chromadb.HttpClient(database=chromadb.DEFAULT_DATABASE)",
        'chromadb.HttpClient(tenant="default_tenant")',
        'chromadb.HttpClient("h", 80, False, None, None, "default_tenant", "default_database")',
        'chromadb.HttpClient(**{"host": "chroma.invalid", "database": "default_database"})',
        'chromadb.HttpClient(**dict(host="chroma.invalid")).heartbeat()',
    ],
)
def test_a_leak_is_cured_and_the_flag_is_set(tmp_path, call):
    edited = cured(tmp_path, SUITE | store(call))
    assert sorted(edited) == ["app/store.py", "tests/conftest.py"]


@pytest.mark.parametrize("word", ["true", "1", "yes"])
def test_the_word_that_the_suite_sets_is_accepted(tmp_path, word):
    edited = cured(tmp_path, SUITE | store() | {"tests/conftest.py": SETS_FLAG.format(word)})
    assert edited["tests/conftest.py"].count("UNIT_TEST_MODE") == 1
    assert f'== "{word}"' in edited["app/store.py"]


@pytest.mark.parametrize("word", ["true", "1"])
def test_the_flag_is_set_to_the_word_that_the_code_accepts(tmp_path, word):
    edited = cured(tmp_path, SUITE | store(SWITCHED.format(word)))
    assert SETS_FLAG.format(word) in edited["tests/conftest.py"]


def test_the_word_may_stand_before_the_flag(tmp_path):
    call = 'chromadb.HttpClient(database="test" if "True" == os.getenv("UNIT_TEST_MODE") else "default_database")'
    assert SETS_FLAG.format("True") in cured(tmp_path, SUITE | store(call))["tests/conftest.py"]


def test_the_word_that_the_code_accepts_wins_over_one_that_a_script_sets(tmp_path):
    edited = cured(tmp_path, SUITE | store(SWITCHED.format("true")) | {"Makefile": "UNIT_TEST_MODE=1 pytest\n"})
    assert SETS_FLAG.format("true") in edited["tests/conftest.py"]


def test_tests_never_join_production_in_a_database_named_for_tests(tmp_path):
    inverted = 'chromadb.HttpClient(database="default_database" if os.getenv("UNIT_TEST_MODE") else "unit_test")'
    write(tmp_path, SUITE | store(inverted) | {"tests/conftest.py": SETS_FLAG.format("true")})
    assert codes(tmp_path) == ["CHR001", "CHR004"]
    assert b'"unit_test_2"' in fix(tmp_path).edits["app/store.py"]
    assert codes(tmp_path) == ["CHR004"]


def test_a_test_package_that_imports_the_code_needs_an_earlier_conftest(tmp_path):
    early = {"tests/__init__.py": "from app import store\n\nstore.connect()\n"}
    assert sorted(cured(tmp_path, SUITE | store() | early)) == ["app/store.py", "conftest.py"]


def test_a_unittest_suite_gets_no_conftest(tmp_path):
    test = (
        "import unittest\n\nfrom app import store\n\n\n"
        "class T(unittest.TestCase):\n    def test_a(self):\n        store.connect()\n"
    )
    edited = cured(tmp_path, store() | {"app/__init__.py": "", "tests/test_store.py": test})
    assert sorted(edited) == ["app/store.py", "tests/test_store.py"]


def test_tests_that_mock_the_client_are_told_of_the_new_argument(tmp_path):
    mocked = (
        "from unittest.mock import patch\n\nfrom app import store\n\n\n"
        'def test_a():\n    with patch("chromadb.HttpClient"):\n        store.connect()\n'
    )
    write(tmp_path, SUITE | store() | {"tests/test_mocked.py": mocked})
    assert "must now expect a database" in fix(tmp_path).notes[0]


def test_the_projects_own_client_class(tmp_path):
    cls = 'class ChromaClient:\n    def __init__(self, host, database="default_database"):\n        self.d = database\n'
    code = f'{cls}\n\ndef connect():\n    return ChromaClient("chroma.invalid", "default_database")\n'
    edited = cured(tmp_path, SUITE | {"app/store.py": code})
    assert '"unit_test" if os.getenv("UNIT_TEST_MODE") == "true" else "default_database"' in edited["app/store.py"]


def test_tests_that_only_read_are_told_that_the_data_stays_behind(tmp_path):
    write(tmp_path, SUITE | store('chromadb.HttpClient().get_collection("notes").get()'))
    assert "starts empty" in fix(tmp_path).notes[0]


def test_one_hopeless_site_does_not_hold_up_the_others(tmp_path):
    server = 'SERVER = chromadb.Settings(chroma_api_impl="chromadb.api.fastapi.FastAPI", chroma_server_host="db")'
    wrapper = f"import chromadb\n{OLD_WRAPPER}{server}\n\ndef test_a():\n    Chroma(client_settings=SERVER)\n"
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
        (store("chromadb.HttpClient()\n    import os"), "binds that name"),
        (store("chromadb.HttpClient(**{}, **{})"), "several mappings"),
        (store("f'{chromadb.HttpClient()}'"), "f-string"),
        (
            {
                "app/store.py": 'import chromadb\n\n\ndef connect(host="db"):\n    return chromadb.HttpClient(host)\n',
                "tests/test_own.py": 'from app import store\n\n\ndef test_a():\n    store.connect("scratch")\n',
                "chroma-lint.toml": 'disposable-hosts = ["scratch"]\n',
            },
            "would lack the database",
        ),
    ],
    ids=[
        "switched-back",
        "production-sets-the-flag",
        "a-local-os",
        "mappings",
        "f-string",
        "a-server-of-the-tests-own",
    ],
)
def test_an_edit_that_fails_its_proof_is_declined(tmp_path, files, reason):
    write(tmp_path, SUITE | files)
    plan = fix(tmp_path)
    assert (plan.edits, plan.fixed) == ({}, ())
    assert reason in plan.declined[0][1]


@pytest.mark.parametrize("cache", [[], ["--no-cache"]])
def test_one_analysis_proves_all_the_edits(here, monkeypatch, cache):
    calls = ["HttpClient()", 'HttpClient("other")', 'PersistentClient("a")', 'PersistentClient(os.getenv("B", "b"))']
    files = {f"app/store{n}.py": store(f"chromadb.{call}")["app/store.py"] for n, call in enumerate(calls)}
    tests = {f"tests/test_{n}.py": SUITE["tests/test_store.py"].replace("store", f"store{n}") for n in range(4)}
    write(here, SUITE | store() | files | tests)
    checks = jobs_by_check(monkeypatch)
    run = command("check", "--fix", "--jobs=1", *cache)
    first, production, _ = ({job.circumstances.world for job in jobs} for jobs in checks)
    assert (run.status, first, production) == (0, {"flagged"}, {"production"})
    assert run.err.startswith("Fixed 5 findings")


def jobs_by_check(monkeypatch):
    checks, analyse, perform = [], analysis.analyse, Bench.perform
    monkeypatch.setattr(analysis, "analyse", lambda project, **how: checks.append([]) or analyse(project, **how))
    monkeypatch.setattr(Bench, "perform", lambda bench, job: checks[-1].append(job) or perform(bench, job))
    return checks


def test_production_is_not_run_for_edits_that_it_cannot_load(here, monkeypatch):
    write(here, SUITE | store('chromadb.PersistentClient(os.getenv("STORE", "data"))'))
    checks = jobs_by_check(monkeypatch)
    assert command("check", "--fix", "--jobs=1").status == 0
    assert [{job.circumstances.world for job in jobs} for jobs in checks] == [{"flagged"}, {"flagged"}]


def test_production_is_compared_if_it_loads_an_edited_conftest(here):
    files = SUITE | store('chromadb.PersistentClient(os.getenv("STORE", "data"))') | {"tests/conftest.py": ""}
    write(here, files | {"serve.py": "import tests.conftest\nfrom app import store\n\nstore.connect()\n"})
    (outcome,) = check([here], Options(edited=("tests/conftest.py",)))
    assert "production" in outcome.sites[0].worlds


def test_a_directory_keeps_its_first_cure_although_another_test_cannot_be_followed(here, monkeypatch):
    files = store('chromadb.PersistentClient(os.getenv("STORE", "data"))')
    other = "from app import store\n\n\ndef test_b():\n    exec(input())\n"
    write(here, SUITE | files | {"tests/test_other.py": other})
    checks = jobs_by_check(monkeypatch)
    run = command("check", "--fix", "--jobs=1")
    assert (run.err.splitlines()[0], len(checks)) == ("Fixed 1 finding: tests/conftest.py.", 2)
    assert "so a CHR002 remains" in run.err


def test_the_progress_of_the_proof_is_shown(here):
    shown = []
    write(here, SUITE | store())
    plan_fixes(check([here], Options())[0], Options(progress=shown.append))
    assert shown
    assert all(text.startswith("proving fixes") for text in shown)


def test_a_finding_that_is_reported_at_a_test_is_fixed_at_its_site(here):
    write(here, SUITE | store())
    assert command("check", "--fix", "tests").status == 0
    assert codes(here) == []


def test_a_cured_test_that_cannot_be_followed_to_its_end_keeps_its_edit(here):
    store = 'import chromadb\n\n\ndef connect(path="data"):\n    return chromadb.PersistentClient(path)\n'
    test = "from store import connect\n\n\ndef test_a():\n    connect()\n    exec(input())\n"
    write(here, {"store.py": store, "test_store.py": test})
    run = command("check", "--fix", "--format=concise")
    assert "tmp_path" in (here / "test_store.py").read_text()
    assert (here / "store.py").read_text() == store
    assert "so a CHR002 remains" in run.err
    assert run.status == 1
    assert run.out.startswith("store.py:5:12: CHR002")


def test_tests_that_the_first_check_did_not_need_are_fixed_too(here):
    store = "import chromadb\n\n\ndef connect(path):\n    return chromadb.PersistentClient(path)\n"
    test = "#" * 50_000 + '\nfrom store import connect\n\n\ndef test_a():\n    connect("data")\n'
    write(here, {"store.py": store, **{f"test_{number}.py": test for number in range(5)}})
    assert command("check", "--fix").status == 0
    assert (here / "store.py").read_text() == store
    assert [path.name for path in here.glob("test_*.py") if '"data"' in path.read_text()] == []


def test_another_test_that_cannot_be_followed_is_no_reason_to_leave_a_leak(here):
    store = (
        'import chromadb\n\nHOST = {"name": "db"}\n\n\ndef connect():\n    return chromadb.HttpClient(HOST["name"])\n'
        "\n\ndef turn(client, name):\n    client.set_database(name)\n"
    )
    other = "import store\n\n\ndef test_b():\n    store.HOST.clear()\n    exec(input())\n"
    write(
        here,
        {"store.py": store, "test_a.py": "import store\n\n\ndef test_a():\n    store.connect()\n", "test_b.py": other},
    )
    run = command("check", "--fix", "--format=concise")
    assert "unit_test" in (here / "store.py").read_text()
    assert "test_b.py::test_b can't be followed to its end, so a CHR002 remains" in run.err
    assert run.status == 1
