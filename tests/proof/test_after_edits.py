"""An edit to the application runs only the jobs that asked about what changed, and the result is that of a cold run."""

import json
from random import Random

import pytest

from tests.support.command import command, write
from tests.support.labelled import SMALL_CASES, name_of, write_case
from tests.support.mutations import mutate
from tests.support.shop import bulky
from tests.support.skipping import skip_eagerly

VECTORS = """import chromadb

OPTIONS = {"database": "unit_test"}


def log(text):
    print(text)


def unused():
    return 1


def pick():
    return OPTIONS["database"]


class Store:
    def connect(self):
        log("connecting")
        return chromadb.HttpClient("chroma.invalid", database=pick())

    def size(self):
        return 0


def on_start():
    pass
"""
PROJECT = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "pyproject.toml": '[tool.chroma-lint]\ntest-names = ["unit_test"]\n',
    "vectors.py": VECTORS,
    "test_connects.py": "import vectors\n\n\ndef test_it():\n    vectors.Store().connect()\n",
    "test_starts.py": "from vectors import on_start\n\n\ndef test_it():\n    on_start()\n",
}
LEAK = 'chromadb.HttpClient("chroma.invalid")'
RESET = '\n\ndef reset():\n    OPTIONS["database"] = "default_database"\n'


@pytest.fixture(autouse=True)
def _as_in_a_large_suite(monkeypatch):
    skip_eagerly(monkeypatch)


def report(*options):
    run = command("check", "--format=json", "--jobs=1", *options)
    assert run.status in (0, 1), run.err
    return json.loads(run.out)


@pytest.mark.parametrize("database", ["unit_test", "default_database"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n\ndef log", "\n# A note.\n\n\ndef log"),
        ("return 1", "total = sum([1, 2])\n    return total"),
        ("def unused", "def added(size=1):\n    return size\n\n\ndef unused"),
        ("return 0", "return 1"),
    ],
)
def test_an_edit_that_no_job_asked_about_runs_no_test(old, new, database, here, files_run):
    vectors = VECTORS.replace("unit_test", database)
    write(here, PROJECT | {"vectors.py": vectors})
    assert "test_connects.py" in files_run()

    write(here, {"vectors.py": vectors.replace(old, new)})

    assert files_run() <= {"vectors.py"}
    assert report() == report("--no-cache")


@pytest.mark.parametrize(
    ("test", "old", "new"),
    [
        ("", 'return OPTIONS["database"]', 'return "default_database"'),
        ("", '"unit_test"', '"default_database"'),
        ("", "print(text)", 'OPTIONS["database"] = "default_database"'),
        ("", "print(text)", "OPTIONS.clear(); OPTIONS.update(database='default_database')"),
        ("", "    pass", f"    {LEAK}"),
        ("", "def pick():", "@(lambda function: lambda: 'default_database')\ndef pick():"),
        ("", "    def size", f"    def __init__(self):\n        {LEAK}\n\n    def size"),
        ("", "\n\ndef on_start", "\n\ndef pick():\n    return 'default_database'\n\n\ndef on_start"),
        ("", "\n\ndef on_start", f"{RESET.replace('reset()', 'print(text)')}\n\ndef on_start"),
        ("getattr(vectors, 'res' + 'et', int)()", "\n\ndef on_start", f"{RESET}\n\ndef on_start"),
        (
            "[f() for n, f in list(vars(vectors).items()) if n[:3] == 'res']",
            "\n\ndef on_start",
            f"{RESET}\n\ndef on_start",
        ),
    ],
)
def test_an_edit_that_brings_a_leak_is_seen(test, old, new, here):
    first = f"import vectors\n\n\ndef test_it():\n    {test}\n    vectors.Store().connect()\n"
    write(here, PROJECT | {"test_first.py": bulky(first)})
    assert report()["findings"] == []

    write(here, {"vectors.py": VECTORS.replace(old, new)})

    assert report() == report("--no-cache")
    assert "CHR001" in [finding["code"] for finding in report()["findings"]]


@pytest.mark.parametrize("database", ["unit_test", "default_database"])
def test_an_edit_of_the_clients_function_runs_only_the_tests_that_ran_it(database, here, files_run):
    vectors = VECTORS.replace("unit_test", database)
    write(here, PROJECT | {"vectors.py": vectors})
    files_run()

    write(here, {"vectors.py": vectors.replace('log("connecting")', '# A note.\n        log("opening")')})

    assert files_run() - {"vectors.py"} == {"test_connects.py"}
    assert report() == report("--no-cache")


def test_javascript(here, files_run):
    store = (
        'import { ChromaClient } from "chromadb";\n\nfunction unused() { return 1; }\n\n'
        'const pick = () => "unit_test";\n\nexport function connect() {\n'
        '  return new ChromaClient({ host: "chroma.invalid", database: pick() });\n}\n'
    )
    test = 'import test from "node:test";\nimport { connect } from "./store.mjs";\ntest("a", () => { connect(); });\n'
    manifest = '{"scripts": {"test": "node --test"}}'
    write(here, {"pyproject.toml": PROJECT["pyproject.toml"], "package.json": manifest, "a.test.mjs": test})
    write(here, {"store.mjs": store})
    assert "a.test.mjs" in files_run()

    write(here, {"store.mjs": store.replace("return 1;", "\n\n  return 2;")})
    assert "a.test.mjs" not in files_run()
    assert [(site["line"], site["verdict"]) for site in report()["sites"]] == [(10, "proven")]

    write(here, {"store.mjs": store.replace("unit_test", "default_database")})
    assert [site["verdict"] for site in report()["sites"]] == ["violation"]


def edit_at_random(here, case, seed, rounds):
    random = Random(f"{seed} {case['name']}")
    sources = sorted(name for name in case["files"] if name.endswith((".py", "js", ".ts")) and "test" not in name)
    write_case(here, case)
    report()
    for path in random.choices(sources, k=rounds) if sources else ():
        write(here, {path: mutate(case["files"][path], path.endswith(".py"), random)})
        assert report() == report("--no-cache"), (here / path).read_text()


@pytest.mark.parametrize("case", SMALL_CASES[::9], ids=name_of)
def test_random_edits_give_the_result_of_a_cold_run(case, here):
    edit_at_random(here, case, seed=0, rounds=3)


@pytest.mark.parametrize("supplier", ["def __getattr__(name):\n    return index\n", "from others import *\n"])
def test_an_edit_that_supplies_a_dotted_name_is_seen(supplier, here):
    jobs = f"import chromadb\n\n\ndef index():\n    {LEAK}\n\n\n"
    test = "import somelibrary\n\n\ndef test_it():\n    somelibrary.enqueue('jobs.build')\n"
    others = "def build():\n    import jobs\n\n    jobs.index()\n"
    write(here, {"pytest.ini": PROJECT["pytest.ini"], "jobs.py": jobs, "others.py": others, "test_a.py": bulky(test)})
    assert report()["findings"] == []

    write(here, {"jobs.py": jobs + supplier})

    assert [each["code"] for each in report()["findings"]] == ["CHR002"]
