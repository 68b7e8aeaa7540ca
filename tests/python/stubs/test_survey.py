from pathlib import Path
from textwrap import indent

import pytest

from chroma_lint.analysis import codebase_of
from chroma_lint.engine.effort import Budget
from chroma_lint.project.discovery import load_root
from chroma_lint.proof import run
from chroma_lint.python.runners.discovery import Discovery
from chroma_lint.python.stubs import graph, survey, whole_run
from tests.support.command import command, reported, write
from tests.support.tables import assert_findings, cases_in

STUB = "import sys\nfrom unittest.mock import MagicMock\n\nsys.modules['{}'] = MagicMock()\n"
GUARD = "import pytest\n\n\ndef test_real():\n    pytest.importorskip('{}')\n"


@pytest.mark.parametrize("case", cases_in(Path(__file__).parent))
def test_the_rules_report_what_they_should(case, here, monkeypatch):
    monkeypatch.setenv("CHROMA_LINT_DEBUG", "1")
    assert_findings(case, here)


def test_every_stubbing_module_counts(here):
    write(here, {f"tests/test_{number:03}.py": STUB.format(f"package{number}") for number in range(100)})
    write(here, {"tests/test_y.py": GUARD.format("package98"), "tests/test_z.py": "import package99\n"})
    assert reported() == ["tests/test_098.py:4: CHR101", "tests/test_099.py:4: CHR106"]


def test_a_project_without_stubs_is_neither_parsed_nor_run(here, monkeypatch):
    write(here, {"tests/test_a.py": GUARD.format("torch"), "app.py": "import torch\n"})
    monkeypatch.delattr(graph, "tree_of")
    monkeypatch.delattr(survey, "Session")
    codebase = codebase_of(load_root(here), None)
    assert survey.stub_events(codebase, Discovery(codebase), "true") == []


def test_the_text_report_shows_a_helper_once_with_its_modules(here):
    helper = "import sys, types\n\n\ndef stub(name):\n    sys.modules[name] = types.ModuleType(name)\n\n\n"
    write(here, {"test_a.py": f"{helper}stub('faiss')\nstub('torch')\n", "test_b.py": "import faiss, torch\n"})
    text = command("check").out
    assert text.count("CHR106") == 1
    assert "2 modules: faiss, torch (line 9)" in text
    assert reported() == ["test_a.py:8: CHR106", "test_a.py:9: CHR106"]


def test_it_shows_once_what_a_module_leaves_behind_as_it_loads(here):
    stubs = STUB.format("faiss") + "sys.modules['torch'] = sys.modules['faiss'].torch\n"
    write(here, {"test_a.py": stubs, "test_b.py": "import faiss, torch\n"})
    text = command("check").out
    assert text.count("CHR106") == 1
    assert "2 modules: faiss, torch (line 5)" in text


@pytest.mark.parametrize("name", ["chromadb", "torch"])
def test_the_real_lane_is_offered_only_for_chromadb(here, name):
    write(here, {"conftest.py": STUB.format(name), "test_a.py": GUARD.format(name)})
    assert ("--chroma-real" in command("check").out) == (name == "chromadb")


@pytest.mark.parametrize(
    "saved",
    [lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: text + "type Rows[T] = list[T]\n"],
    ids=["BOM and CRLF", "newer syntax"],
)
def test_a_leak_is_found_however_the_files_are_written(here, saved):
    files = {"test_a.py": STUB.format("redis"), "cache.py": "import redis\n", "test_b.py": "import cache\n"}
    write(here, {path: saved(text).encode() for path, text in files.items()})
    assert reported() == ["test_a.py:4: CHR106"]


BUSY = "len(str(abs(int(1))))\n" * 400
WAYS_TO_RUN_OUT = {
    "a module": (BUSY + STUB.format("redis")),
    "a test": ("def test_a():\n" + indent(BUSY + STUB.format("redis"), "    ")),
    "a helper": ("def test_a():\n    work()\n\n\ndef work():\n" + indent(BUSY + STUB.format("redis"), "    ")),
    "a tear-down": (
        "def test_a():\n    pass\n\n\ndef teardown_module():\n" + indent(BUSY + STUB.format("redis"), "    ")
    ),
}


@pytest.mark.parametrize("way", WAYS_TO_RUN_OUT)
def test_a_stub_that_there_are_no_steps_left_for_is_not_passed_over(here, monkeypatch, way):
    text = WAYS_TO_RUN_OUT[way]
    write(here, {"test_a.py": text, "test_b.py": "def test_b():\n    import redis\n"})
    assert [each[-6:] for each in reported("--no-cache")] == ["CHR106"]
    monkeypatch.setattr(run, "EXACT", Budget(10**9, 300, 300))
    assert reported("--no-cache")[0] == "test_a.py:1: CHR901"


def test_a_long_test_that_bears_on_no_stub_costs_no_steps(here, monkeypatch):
    guarded = "import pytest\n\npytest.importorskip('redis')\n\n\ndef test_a():\n" + indent(BUSY, "    ")
    write(here, {"conftest.py": STUB.format("redis"), "test_a.py": guarded})
    monkeypatch.setattr(run, "EXACT", Budget(10**9, 300, 300))
    assert reported() == ["conftest.py:4: CHR101"]


def test_the_files_that_a_run_has_no_steps_left_for_are_reported(here, monkeypatch):
    write(here, {"test_a.py": STUB.format("redis"), "test_b.py": GUARD.format("redis")})
    allow_steps(monkeypatch, 0)
    assert reported() == ["test_a.py:1: CHR105"]


def allow_steps(monkeypatch, steps):
    monkeypatch.setattr(survey, "_STEPS_FOR_A_RUN", steps)
    monkeypatch.setattr(survey, "_STEPS_FOR_A_FILE", 0)


RELOAD = "sys.modules.pop('helpers', None)\nimport helpers\n"
WAYS_TO_RELOAD = {
    "in each test": "".join(f"def test_{number}():\n{indent(RELOAD, '    ')}" for number in range(20)),
    "in one test": "def test_a():\n" + indent(RELOAD * 20, "    "),
    "as it is collected": RELOAD * 20,
}


@pytest.mark.parametrize("way", WAYS_TO_RELOAD)
def test_the_steps_of_imports_count_and_what_was_found_earlier_stands(here, monkeypatch, way):
    write(here, {"tests/helpers.py": BUSY, "tests/test_a.py": STUB.format("redis"), "tests/test_b.py": "import redis"})
    write(here, {"tests/test_c.py": "import sys\n" + WAYS_TO_RELOAD[way]})
    assert reported("--no-cache") == ["tests/test_a.py:4: CHR106"]
    allow_steps(monkeypatch, 10_000)
    assert reported("--no-cache") == ["tests/test_a.py:4: CHR106", "tests/test_c.py:1: CHR105"]


LAZY = "def connect(really):\n    if really:\n        import redis\n"
CALLER = "import lazy\n\n\ndef test_it():\n    lazy.connect({})\n"


def test_a_stub_that_an_unfollowed_call_may_import_is_in_doubt(here, monkeypatch):
    write(here, {"lazy.py": LAZY, "test_a.py": STUB.format("redis")})
    write(here, {"test_b.py": CALLER.format(False), "test_c.py": CALLER.format(True)})
    assert reported("--no-cache") == ["test_a.py:4: CHR106"]
    monkeypatch.setattr(whole_run, "STEPS_FOR_CALLS", 0)
    assert reported("--no-cache") == ["test_a.py:4: CHR105"]
    assert "ran out of steps in test_b.py" in command("check", "--no-cache").out


def test_one_test_that_is_too_long_leaves_the_others_their_steps(here, monkeypatch):
    write(here, {"lazy.py": LAZY, "test_a.py": STUB.format("redis")})
    write(here, {"test_b.py": CALLER.format(False) + indent(BUSY, "    "), "test_c.py": CALLER.format(True)})
    monkeypatch.setattr(run, "EXACT", Budget(10**9, 300, 300))
    monkeypatch.setattr(whole_run, "STEPS_FOR_CALLS", 500)
    assert reported() == ["test_a.py:4: CHR106", "test_b.py:4: CHR901"]


def test_a_stub_that_an_unfollowed_call_may_keep_out_is_no_false_alarm(here, monkeypatch):
    stub = "import sys, types\ndef test_it():\n    sys.modules.setdefault('redis', types.ModuleType('redis'))\n"
    write(here, {"lazy.py": LAZY, "test_a.py": CALLER.format(False), "test_b.py": CALLER.format(True)})
    write(here, {"test_c.py": stub, "test_d.py": GUARD.format("json") + "    import redis\n"})
    assert reported("--no-cache") == []
    monkeypatch.setattr(whole_run, "STEPS_FOR_CALLS", 0)
    assert reported("--no-cache") == ["test_c.py:3: CHR105"]


def test_a_fixture_is_followed_for_a_skip_only_in_the_tests_that_may_skip(here, monkeypatch):
    probe = "def probe():\n" + indent(BUSY + PROBES["a try-import"], "    ")
    fixture = "import app, pytest\n@pytest.fixture\ndef found():\n    return app.probe()\n"
    tests = "def test_plain(found):\n    pass\ndef test_guarded(found):\n    if not found:\n        pytest.skip()\n"
    write(here, {"app.py": probe, "conftest.py": STUB.format("torch"), "test_a.py": fixture + tests})
    assert reported("--no-cache") == ["conftest.py:4: CHR102"]
    monkeypatch.setattr(run, "EXACT", Budget(10**9, 300, 300))
    assert reported("--no-cache") == ["test_a.py:7: CHR901"]


def test_a_dot_in_a_test_files_name_is_no_package(here):
    write(here, {"pytest.ini": "[pytest]\naddopts = --import-mode=importlib\npythonpath = .\n"})
    write(here, {"a_test.py": STUB.format("redis"), "cache.py": "import redis\n", "cache.e2e_test.py": "import cache"})
    assert reported() == ["a_test.py:4: CHR106"]


PROBES = {
    "a try-import": "try:\n    import torch\nexcept ImportError:\n    return False\nreturn True\n",
    "find_spec": "import importlib.util\nreturn importlib.util.find_spec('torch') is not None\n",
}
CONDITIONS = {
    "a mark": "@pytest.mark.skipif(not app0.check(), reason='')\ndef test_a():\n    pass\n",
    "a test": "def test_a():\n    if not app0.check():\n        pytest.skip()\n",
    "a set-up method": (
        "class TestA:\n    def setup_method(self):\n        self.is_there = app0.check()\n\n"
        "    def test_a(self):\n        if not self.is_there:\n            pytest.skip()\n"
    ),
}


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize("probe", PROBES)
def test_a_condition_is_traced_through_any_number_of_long_functions_and_methods(here, probe, condition):
    padding = "len('')\n" * 15
    for number in range(7):
        body = indent(padding + (f"return app{number + 1}.check()\n" if number < 6 else PROBES[probe]), " " * 8)
        check = "def check():\n" + indent(padding + "return Backend().is_there()\n", "    ")
        text = f"import app{min(number + 1, 6)}\n\n\nclass Backend:\n    def is_there(self):\n{body}\n\n{check}"
        write(here, {f"app{number}.py": text})
    write(here, {"conftest.py": STUB.format("torch"), "test_a.py": f"import app0, pytest\n\n\n{CONDITIONS[condition]}"})
    assert reported() == ["conftest.py:4: CHR102"]


def test_with_no_steps_left_a_skip_is_blamed_on_the_stub_that_its_own_file_meets(here, monkeypatch):
    stubs = "import sys, types\nfor name in ('torch', 'httpx'):\n    sys.modules[name] = types.ModuleType(name)\n"
    seed = "try:\n    from torch import seed\nexcept ImportError:\n    pass\n"
    fixture = f"import pytest\n@pytest.fixture(autouse=True)\ndef seeded():\n{indent(seed, '    ')}"
    probe = "try:\n    import httpx\n    httpx.get('/')\nexcept Exception:\n    pytest.skip()\n"
    write(here, {"conftest.py": stubs + fixture, "test_a.py": f"import pytest\ndef test_a():\n{indent(probe, '    ')}"})
    monkeypatch.setattr(survey, "_STEPS_FOR_BLAME", -1)
    assert "because of this stub of httpx" in command("check").out
