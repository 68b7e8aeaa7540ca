"""Neither the cache, nor the number of jobs, nor the hash seed changes a result."""

import json
from random import Random

import pytest

from chroma_lint.proof import jobs
from tests.support.command import COMMAND, command, process, write
from tests.support.labelled import SMALL_CASES, write_case
from tests.support.shop import APPLICATION, CONNECTS, ISOLATED, UNRELATED, bulky, shop

TESTS = (
    CONNECTS,
    ISOLATED,
    UNRELATED,
    'from shop import catalog\n\n\ndef test_opens():\n    catalog.open_in("data")\n',
    'from shop import options\n\n\ndef test_sets():\n    options.OPTIONS["database"] = "default_database"\n',
    "import chromadb\n\n\ndef test_own():\n    chromadb.HttpClient()\n",
    "from tests.test_1 import *\n",
    'import importlib, os\n\n\ndef test_any():\n    importlib.import_module(os.environ["NAME"]).connect()\n',
)
READS_A_FILE = (
    "from pathlib import Path\n\nchosen = Path(__file__).parent / {name!r}\n"
    'OPTIONS = {{"database": chosen.read_text() if chosen.exists() else "unit_test"}}\n'
)
OTHER_FILES = {
    "shop/options.py": (
        APPLICATION["shop/options.py"],
        'OPTIONS = {"database": "default_database"}\n',
        READS_A_FILE.format(name="database.txt"),
        "OPTIONS = {\n",
    ),
    "shop/database.txt": ("unit_test", "default_database"),
    "shop/catalog.py": (APPLICATION["shop/catalog.py"], f"\n{APPLICATION['shop/catalog.py']}"),
    "shop/main.py": ('from shop import catalog\n\ncatalog.open_in("data")\n',),
    "tests/conftest.py": ("", 'from shop import options\n\noptions.OPTIONS["database"] = "default_database"\n'),
    "pytest.ini": (APPLICATION["pytest.ini"], "[pytest]\npythonpath = .\npython_files = test_[0-3].py\n"),
    "NOTES.md": ("Notes\n",),
}


def change_something(root, random):
    some_file = random.choice(sorted(path for path in root.rglob("*") if path.is_file()))
    some_test = f"tests/test_{random.randrange(8)}.py"
    kind = random.choice(("test", "test", "other", "other", "rename", "delete"))
    if kind == "test":
        write(root, {some_test: bulky(random.choice(TESTS))})
    elif kind == "other":
        name = random.choice(list(OTHER_FILES))
        write(root, {name: random.choice(OTHER_FILES[name])})
    elif kind == "rename":
        some_file.replace(root / some_test)
    else:
        some_file.unlink()


def result(*options):
    run = command("check", "--format=json", *options)
    assert run.status in (0, 1), run.err
    return json.loads(run.out)


@pytest.mark.parametrize("seed", range(3))
def test_a_cached_run_on_workers_agrees_with_a_fresh_one_after_any_change(seed, here, monkeypatch):
    monkeypatch.setattr(jobs, "WORKERS_AFTER_SECONDS", -1)
    random, seen = Random(seed), []
    write(here, shop())

    for step in range(10):
        seen.append(result("--no-cache", "--jobs=1"))
        assert result(f"--jobs={random.randint(1, 3)}") == seen[-1], f"after {step} changes"
        change_something(here, random)

    assert any(each["sites"] != seen[0]["sites"] for each in seen)


@pytest.mark.parametrize("name", ["database.txt", "database.cfg", "database.py"])
def test_a_file_that_the_code_reads_may_come_change_and_go(name, here):
    write(here, shop() | {"shop/options.py": READS_A_FILE.format(name=name)})
    verdicts = []

    for content in (None, "unit_test", "default_database", None):
        path = here / "shop" / name
        path.write_text(content) if content else path.unlink(missing_ok=True)
        verdicts.append(result()["sites"][1]["verdict"])

    assert verdicts == ["unproven", "proven", "violation", "unproven"]


@pytest.mark.parametrize(
    ("condition", "name"),
    [
        ('(ROOT / "live").is_dir()', "live/notes.txt"),
        ('(ROOT / "tests/test_live.py").exists()', "tests/test_live.py"),
        ('"live.txt" in os.listdir(ROOT / "shop")', "shop/live.txt"),
        ('list(ROOT.glob("**/live.txt"))', "shop/live.txt"),
    ],
)
def test_a_new_file_that_the_code_looks_for_is_noticed(condition, name, here):
    options = (
        "import os\nfrom pathlib import Path\n\nROOT = Path(__file__).parent.parent\n"
        f'OPTIONS = {{"database": "default_database" if {condition} else "unit_test"}}\n'
    )
    write(here, shop() | {"shop/options.py": options})
    before = result()["sites"][1]["verdict"]

    write(here, {name: UNRELATED})

    assert before != result()["sites"][1]["verdict"] == "violation"


def test_neither_the_hash_seed_nor_the_cache_changes_a_result(here):
    for case in SMALL_CASES[::10]:
        write_case(write(here / case["name"], {"chroma-lint.toml": ""}), case)
    write(here / "shop", shop() | {"chroma-lint.toml": "", "tests/test_sets.py": TESTS[4]})

    def sites(seed, *options):
        return json.loads(process(*COMMAND, "sites", "--format=json", *options, cwd=here, PYTHONHASHSEED=seed).out)

    uncached = sites(1, "--no-cache")

    assert len(uncached["sites"]) > 10
    assert [sites(2), sites(3)] == [uncached, uncached]
