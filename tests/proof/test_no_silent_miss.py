"""Whatever work is left undone, no leak becomes `proven` or `unreached`."""

import json
import re
from random import Random

import pytest

from chroma_lint.engine import calls, skipping
from chroma_lint.engine.effort import Budget
from chroma_lint.javascript.libraries import registry as javascript_registry
from chroma_lint.proof import allowances, alone, bench, driver, search
from chroma_lint.python.libraries import registry as python_registry
from chroma_lint.runtime.ownership_analysis import analyse_ownership
from tests.support.command import command, write
from tests.support.labelled import SMALL_CASES, name_of, write_case
from tests.support.skipping import skip_eagerly

SAMPLE = 24
TINY = Budget(0, 50, 50)
HOW_MODULES_LOAD = ("sys", "importlib")
"""These models are the language's own import system, and no library."""


def leaks_of(case):
    sites = case["expected"]["sites"]
    return {(site["path"], site["line"]) for site in sites if site["truth"] in ("leak", "doubtful")}


def sample(seed, size=SAMPLE, condition=bool):
    cases = [case for case in SMALL_CASES if leaks_of(case) and condition(case)]
    return pytest.mark.parametrize("case", Random(seed).sample(cases, size), ids=name_of)


@pytest.fixture
def random(case, here, monkeypatch):
    """The case's own dice. Its files are in the working directory."""
    monkeypatch.setenv("CHROMA_LINT_DEBUG", "1")
    write_case(here, case)
    return Random(case["name"])


def verdicts_of_leaks(case):
    sites = json.loads(command("check", "--format=json", "--no-cache", "--jobs=1").out)["sites"]
    verdicts = {(site["path"], site["line"]): site["verdict"] for site in sites}
    return {leak: verdicts[leak] for leak in leaks_of(case)}


def assert_no_leak_is_cleared(case):
    verdicts = verdicts_of_leaks(case)
    assert set(verdicts.values()) <= {"violation", "unproven"}, verdicts


@sample(1)
def test_giving_up_on_a_share_of_the_calls(case, random, monkeypatch):
    try_to_skip, share, given_up = skipping.try_to_skip, random.uniform(0.2, 0.7), {}

    def give_up_or_go_on(it, function, arguments):
        # By function, so that a closer look can't make up for it.
        key = (function.closure.module.path, function.node.line)
        if it.frame.caller is not None and given_up.setdefault(key, random.random() < share):
            return skipping.give_up(it, function, arguments, "was drawn by lot")
        return try_to_skip(it, function, arguments)

    monkeypatch.setattr(skipping, "try_to_skip", give_up_or_go_on)

    assert_no_leak_is_cleared(case)


@sample(2)
def test_cutting_the_allowances(case, random, monkeypatch):
    def few():
        return int(2 ** random.uniform(0, 11))

    skip_eagerly(monkeypatch)
    for name in ("AMPLE_STEPS", "MAX_STEPS", "AMPLE_PROGRAM_STEPS", "MAX_PROGRAM_STEPS", "LARGE_STEPS"):
        monkeypatch.setattr(allowances, name, few())
    monkeypatch.setattr(alone, "FIRST_BATCH_BYTES", few())
    monkeypatch.setattr(search, "BATCH", random.randint(2, 4))
    monkeypatch.setattr(search, "ENOUGH_DOUBTS", random.randint(1, 2))
    for name in random.sample(("QUICK", "QUICK_MODULE", "CAREFUL", "CAREFUL_MODULE"), random.randint(0, 4)):
        monkeypatch.setattr(bench, name, Budget(0, few(), few()))
    monkeypatch.setattr(bench, "MAX_LOADING_STEPS", 16 * few())
    monkeypatch.setattr(driver, "BRIEF", Budget(0, few(), few()))

    assert_no_leak_is_cleared(case)


@pytest.mark.parametrize(("closer_look", "verdict"), [(Budget(0, 5000, 5000), "violation"), (TINY, "unproven")])
def test_a_test_in_a_module_that_runs_out_of_fuel_is_not_lost(closer_look, verdict, here, monkeypatch):
    monkeypatch.setattr(bench, "QUICK_MODULE", TINY)
    monkeypatch.setattr(bench, "CAREFUL_MODULE", closer_look)
    rows = "ROWS = [" + "len('a'), " * 300 + "]\nCOUNT = 1\n"
    write(
        here,
        {
            "store.py": "import chromadb\ndef connect():\n    return chromadb.HttpClient('chroma.invalid')\n",
            "test_a.py": f"from store import connect\n{rows}def test_c():\n    connect()\n",
        },
    )

    sites = json.loads(command("check", "--format=json", "--no-cache", "--jobs=1").out)["sites"]

    assert [site["verdict"] for site in sites] == [verdict]


def test_a_plain_run_that_cannot_be_followed_to_a_client_is_reported(here):
    write(
        here,
        {
            "store.py": "import chromadb\ndef connect():\n    return chromadb.HttpClient('chroma.invalid')\n",
            "test_a.py": "import importlib, os, plugins\ndef test_c():\n    if not os.getenv('UNIT_TEST_MODE'):\n"
            "        importlib.import_module(plugins.first()).connect()\n",
        },
    )

    (finding,) = json.loads(command("check", "--format=json", "--no-cache", "--jobs=1").out)["findings"]

    assert (finding["code"], finding["path"]) == ("CHR002", "store.py")
    assert "without UNIT_TEST_MODE" in finding["message"]


def test_a_leak_is_shown_although_later_imports_take_too_many_steps(here, monkeypatch):
    monkeypatch.setattr(bench, "MAX_LOADING_STEPS", 3000)
    write(
        here,
        {
            "store.py": "import chromadb\nclient = chromadb.HttpClient('chroma.invalid')\n",
            "later.py": "import chromadb\nclient = chromadb.HttpClient('chroma.invalid')\n",
            "heavy.py": "ROWS = [" + "len('a'), " * 4000 + "]\n",
            "test_a.py": "import store\nimport heavy\nimport later\ndef test_c():\n    assert store.client\n",
        },
    )

    sites = json.loads(command("check", "--format=json", "--no-cache", "--jobs=1").out)["sites"]

    assert {site["path"]: site["verdict"] for site in sites} == {"store.py": "violation", "later.py": "unproven"}


def test_a_site_behind_more_endless_calls_than_there_are_refills_is_unproven(here, monkeypatch):
    for name in ("QUICK", "CAREFUL"):
        monkeypatch.setattr(bench, name, TINY)
    connect = "import chromadb\ndef connect():\n    return chromadb.HttpClient('chroma.invalid')\n"
    busy = "def busy(n):\n" + "    n = n + 1\n" * 200 + "    return connect if n < 0 else None\n"
    test = "import store\ndef test_c():\n" + "    store.busy(1)\n" * (calls.MAX_REFILLS + 2) + "    store.connect()\n"
    write(here, {"store.py": connect + busy, "test_a.py": test})
    monkeypatch.setattr(bench, "FIRST_STEPS", 0)

    sites = json.loads(command("check", "--format=json", "--no-cache", "--jobs=1").out)["sites"]

    assert [site["verdict"] for site in sites] == ["unproven"]


def test_a_name_in_a_test_that_is_broken_off_is_looked_up_without_fuel(here, monkeypatch):
    for name in ("QUICK", "CAREFUL"):
        monkeypatch.setattr(bench, name, TINY)
    monkeypatch.setattr(bench, "FIRST_STEPS", 0)
    test = "import sys, pytest, runner, store\n"
    test += "@pytest.mark.parametrize('name', ['store:connect'])\ndef test_c(name):\n"
    test += "    sys.path.insert(0, 'a' if runner.ready() else 'b')\n"
    test += "    len(name)\n" * 2000 + "    runner.enqueue(name)\n"
    write(here, {"store.py": "import chromadb\ndef connect():\n    chromadb.HttpClient()\n", "test_a.py": test})

    sites = json.loads(command("check", "--format=json", "--no-cache", "--jobs=1").out)["sites"]

    assert [site["verdict"] for site in sites] == ["unproven"]


@pytest.mark.parametrize(("steps", "verdict"), [(100_000, "proven"), (100, "unproven")])
def test_a_function_by_itself_proves_nothing_once_its_imports_are_cut(steps, verdict, here, monkeypatch):
    monkeypatch.setattr(allowances, "MAX_STEPS", -1)
    monkeypatch.setattr(allowances, "MAX_PROGRAM_STEPS", -1)
    monkeypatch.setattr(bench, "BRIEF_LOADING_STEPS", steps)
    store = "import chromadb\nROWS = [" + "len('a'), " * 300 + "]\ndef connect():\n    chromadb.EphemeralClient()\n"
    write(here, {"store.py": store, "test_a.py": "import store\ndef test_c():\n    store.connect()\n"})

    sites = json.loads(command("check", "--format=json", "--no-cache", "--jobs=1").out)["sites"]

    assert [site["verdict"] for site in sites] == [verdict]


@pytest.mark.parametrize(("steps", "is_partial"), [(100_000, False), (-1, True)])
def test_purge_is_told_when_production_is_followed_only_in_part(steps, is_partial, here, monkeypatch):
    monkeypatch.setattr(allowances, "MAX_PROGRAM_STEPS", steps)
    store = "import chromadb\ndef connect(name):\n    return chromadb.HttpClient('chroma.invalid', database=name)\n"
    write(
        here,
        {
            "store.py": store,
            "main.py": "import store\nstore.connect('notes')\n",
            "test_a.py": "import store\ndef test_c():\n    store.connect('ab_testing').create_collection('abc')\n",
        },
    )

    assert analyse_ownership(here).is_partial is is_partial
    assert ("Production wasn't followed" in command("check", "--no-cache").out) is is_partial


def models_spelt_in(case):
    """Each as the table that holds it, and its name."""
    words = set(re.findall(r"\w+", " ".join(case["files"].values())))
    registry = python_registry if is_python(case) else javascript_registry
    models = registry.models()
    tables = (models.functions, models.values, models.sources)
    spelt = [(table, name) for table in tables for name in sorted(table) if words.issuperset(re.findall(r"\w+", name))]
    return [(table, name) for table, name in spelt if name.partition(".")[0] not in HOW_MODULES_LOAD]


def is_python(case):
    return all(path.endswith(".py") for path, _ in leaks_of(case))


@sample(3, condition=models_spelt_in)
def test_taking_a_model_away(case, random, monkeypatch):
    monkeypatch.delitem(*random.choice(models_spelt_in(case)))

    assert_no_leak_is_cleared(case)


def unrelated_tests(beside, number):
    tests = (
        f"def test_total_{row}():\n    assert total([{number}, {row}]) == {number + row}, 'a total is a sum'\n"
        for row in range(20)
    )
    helper = "def total(numbers):\n    return sum(number for number in numbers)\n"
    return {f"{beside}test_{'az'[number % 2]}_unrelated_{number}.py": "\n\n".join((helper, *tests))}


def directory_of_tests(case):
    found = (re.fullmatch(r"(.*/)?test_\w+\.py", path) for path in case["files"])
    return next((match[1] or "" for match in found if match), None)


@sample(4, SAMPLE // 2, lambda case: directory_of_tests(case) is not None)
def test_adding_unrelated_tests_changes_no_verdict(case, random, here):
    before, size = verdicts_of_leaks(case), 0
    while size <= alone.SMALL_SUITE_BYTES:
        files = unrelated_tests(directory_of_tests(case), random.randrange(10**6))
        size += sum(map(len, files.values()))
        write(here, files)

    assert verdicts_of_leaks(case) == before
    assert set(before.values()) <= {"violation", "unproven"}


def test_a_plain_run_that_opens_an_unknown_database_is_reported(here):
    store = (
        "import os, chromadb, vault\ndef connect():\n"
        "    name = 'unit_test' if os.getenv('UNIT_TEST_MODE') else vault.read('database')\n"
        "    return None if os.getenv('UNIT_TEST_MODE') else open_at(name)\n"
        "def open_at(name):\n    return chromadb.HttpClient('chroma.invalid', database=name)\n"
    )
    write(here, {"store.py": store, "test_a.py": "import store\ndef test_c():\n    store.connect()\n"})

    (finding,) = json.loads(command("check", "--format=json", "--no-cache", "--jobs=1").out)["findings"]

    assert (finding["code"], finding["line"]) == ("CHR002", 6)
    assert "without UNIT_TEST_MODE: the database isn't known" in finding["message"]
