"""What a suite that is too large for its steps still gets, and what it is told."""

import json

import pytest

from chroma_lint.engine.effort import Budget
from chroma_lint.proof import allowances, alone, bench, putting_off, search
from tests.support.command import command, write
from tests.support.skipping import skip_eagerly

STORE = "import chromadb\ndef connect(path):\n    return chromadb.PersistentClient(path)\n"
ISOLATED = "import store\ndef test_it(tmp_path):\n    store.connect(str(tmp_path))\n"
FILES = {f"test_{number}.py": ISOLATED for number in range(12)}
PADDING = f"# {'-' * 200}\n"
"""Larger files go last."""
GIVING_UP = {"LARGE_STEPS": 2, "AMPLE_STEPS": 2, "MAX_STEPS": 1000, "FORECAST_MARGIN": 0}


@pytest.fixture(autouse=True)
def _one_file_at_a_time(monkeypatch):
    skip_eagerly(monkeypatch)
    monkeypatch.setenv("CHROMA_LINT_DEBUG", "1")
    monkeypatch.setattr(alone, "BATCH", 1)
    monkeypatch.setattr(search, "BATCH", 4)


def allow(monkeypatch, **steps):
    for name, value in steps.items():
        monkeypatch.setattr(allowances, name, value)


def report(here, files):
    write(here, files)
    return json.loads(command("check", "--format=json", "--no-cache", "--jobs=1").out)


def verdicts(here, files):
    return {site["path"]: site["verdict"] for site in report(here, files)["sites"]}


def test_a_site_that_would_take_all_the_steps_leaves_them_to_the_others(here, monkeypatch):
    allow(monkeypatch, AMPLE_STEPS=2, MAX_STEPS=3000, GLANCE_STEPS=-1, FORECAST_MARGIN=1)
    busy = ISOLATED.replace("    store.", "    total = 1\n" * 300 + "    store.")
    other = PADDING * 30 + ISOLATED.replace("store", "other")
    files = {"store.py": STORE, "other.py": STORE, **dict.fromkeys(FILES, busy), "test_other.py": other}

    assert verdicts(here, files) == {"store.py": "unproven", "other.py": "proven"}


@pytest.mark.parametrize(("glance_steps", "verdict"), [(100_000, "violation"), (-1, "unproven")])
def test_a_test_that_names_the_function_of_a_site_that_was_given_up_shows_its_leak(
    glance_steps, verdict, here, monkeypatch
):
    allow(monkeypatch, **GIVING_UP, GLANCE_STEPS=glance_steps)
    leak = f"{PADDING}import store\ndef test_it():\n    store.connect('data')\n"
    files = {"store.py": STORE, "test_0.py": ISOLATED, "test_1.py": ISOLATED, "test_leak.py": leak}

    assert verdicts(here, files) == {"store.py": verdict}


WAYS_IN = {
    "a caller in another file": ("def save():\n    store.connect('data')", "def test_it():\n    app.save()"),
    "a fixture": ("", "@pytest.fixture\ndef db():\n    store.connect('data')\ndef test_it(db):\n    pass"),
    "an operator": (
        "class Index:\n    def __len__(self):\n        return store.connect('data').count_collections()",
        "def test_it():\n    len(app.Index())",
    ),
    "a route": (
        "import flask\nweb = flask.Flask('web')\n@web.get('/notes/<key>')\ndef show(key):\n    store.connect('data')",
        "def test_it():\n    app.web.test_client().get('/notes/1')",
    ),
}
NO_SURE_WAYS = {
    "a branch on what a library makes of the test's data": "if library.check('x'):\n        store.connect('data')",
    "a library's possible error": "try:\n        library.go()\n    except OSError:\n        store.connect('data')",
    "a path that a callback may change": (
        "box = ['data']\n    library.run(lambda: box.insert(0, str(tmp_path)))\n    store.connect(box[0])"
    ),
}


def verdict_after_giving_up(here, monkeypatch, application, test):
    allow(monkeypatch, **GIVING_UP)
    files = {
        "store.py": STORE,
        "test_0.py": ISOLATED,
        "test_1.py": ISOLATED,
        "app.py": f"import store\n{application}\n",
    }
    last = f"{PADDING}import app, library, pytest, store\n{test}\n"
    return verdicts(here, {**files, "test_last.py": last})["store.py"]


@pytest.mark.parametrize(("application", "test"), WAYS_IN.values(), ids=WAYS_IN)
def test_a_glance_finds_the_test_behind(application, test, here, monkeypatch):
    assert verdict_after_giving_up(here, monkeypatch, application, test) == "violation"


@pytest.mark.parametrize("body", NO_SURE_WAYS.values(), ids=NO_SURE_WAYS)
def test_a_glance_sees_no_violation_in(body, here, monkeypatch):
    assert verdict_after_giving_up(here, monkeypatch, "", f"def test_it(tmp_path):\n    {body}") == "unproven"


def test_a_site_that_is_safe_for_any_caller_is_proven_without_the_later_tests(here, monkeypatch):
    allow(monkeypatch, AMPLE_STEPS=2, LARGE_STEPS=2)
    store = STORE.replace("PersistentClient(path)", "EphemeralClient()")

    (site,) = report(here, {"store.py": store, **FILES})["sites"]

    assert (site["verdict"], site["reason"]) == ("proven", "whoever calls it, it keeps its data in memory")
    assert "weren't followed there" in command("explain", "store.py:3", "--no-cache", "--jobs=1").out


def test_orders_that_there_are_no_steps_for_leave_the_site_unproven(here, monkeypatch):
    monkeypatch.setattr(search, "are_too_many_writers", lambda steps, share: True)
    store = "import os, chromadb\ndef connect(path):\n    return chromadb.PersistentClient(os.getenv('TO', path))\n"
    writer = "import os\ndef test_it():\n    os.environ['OTHER'] = '{}'\n"
    reader = ISOLATED.replace("tmp_path):", "tmp_path, monkeypatch):\n    monkeypatch.delenv('TO', raising=False)")
    files = {"store.py": store, "test_read.py": reader, **{name: writer.format(name) for name in FILES}}

    (site,) = report(here, files)["sites"]

    assert site["verdict"] == "unproven"
    assert site["reason"].startswith("test_read.py::test_it is isolated when it runs first, but the tests share")


@pytest.mark.parametrize(("steps", "verdict"), [(100_000, "proven"), (5, "unproven")])
def test_one_file_of_writers_stops_where_the_steps_for_orders_end(steps, verdict, here, monkeypatch):
    monkeypatch.setattr(bench, "MAX_STEPS", steps)
    store = "import os, chromadb\ndef connect(path):\n    return chromadb.PersistentClient(os.getenv('TO', path))\n"
    writers = "import os\n" + "".join(f"def test_{n}():\n    os.environ['OTHER'] = '{n}'\n" for n in range(9))
    reader = ISOLATED.replace("tmp_path):", "tmp_path, monkeypatch):\n    monkeypatch.delenv('TO', raising=False)")

    (site,) = report(here, {"store.py": store, "test_read.py": reader, "test_write.py": writers})["sites"]

    assert site["verdict"] == verdict


@pytest.mark.parametrize(("steps", "codes", "is_told"), [(100_000, ["CHR006"], False), (3, ["CHR901"], True)])
def test_a_check_does_not_pass_when_deletions_were_passed_over(steps, codes, is_told, here, monkeypatch):
    allow(monkeypatch, AMPLE_STEPS=2, DELETION_STEPS=0, MAX_STEPS=steps)
    harmless = "import shutil\ndef test_it(tmp_path):\n    shutil.rmtree(tmp_path)\n"
    wipes = f"{PADDING}import shutil\ndef test_it():\n    shutil.rmtree('data')\n"
    main = "import chromadb\nchromadb.PersistentClient('data')\n"

    found = report(here, {"main.py": main, **dict.fromkeys(FILES, harmless), "test_wipes.py": wipes})

    assert [finding["code"] for finding in found["findings"]] == codes
    assert bool(found["summary"]["files_not_searched_for_deletions"]) is is_told
    assert ("CHR006 wasn't fully checked" in command("check", "--no-cache", "--jobs=1").out) is is_told


ENDLESS = (
    "import chromadb\ndef work(n):\n    return chromadb.HttpClient('h') if n < 0 else n and work(n - 1) + work(n - 1)\n"
)
READS = "import os, chromadb, state\ndef test_it():\n    chromadb.PersistentClient(state.PATH or os.environ['TO'])\n"
FAILS = "def work(n):\n    raise NotImplementedError()\n"


@pytest.mark.parametrize("application", [ENDLESS, FAILS], ids=["it takes too long", "it seems to fail"])
@pytest.mark.parametrize("change", ["os.environ['TO'] = 'data'", "state.PATH = 'data'", "shared.append('data')"])
def test_a_test_that_is_broken_off_may_still_change_what_others_find(application, change, here, monkeypatch):
    monkeypatch.setattr(bench, "QUICK", Budget(50, 100, 100))
    monkeypatch.setattr(bench, "CAREFUL", Budget(100, 200, 100))
    conftest = "import os, pytest, tempfile\nos.environ['TO'] = tempfile.mkdtemp()\n"
    conftest += "@pytest.fixture(scope='session', autouse=True)\ndef shared():\n    return []\n"
    writer = "import app, os, state\ndef test_it(shared):\n" + "    app.work(18)\n" * 5 + f"    {change}\n"
    reader = READS.replace("():", "(shared):").replace("(state.", "(shared[0] if shared else state.")
    files = {"app.py": application, "state.py": "PATH = ''\n", "conftest.py": conftest}

    assert verdicts(here, {**files, "test_a.py": writer, "test_b.py": reader})["test_b.py"] in ("unproven", "violation")


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ("store.connect('data')", {"app.py": "unproven", "store.py": "violation"}),
        ("app.work(-1)", {"app.py": "violation", "store.py": "proven"}),
        ("app.work(0); state.PATH = 'data'", {"app.py": "unproven", "store.py": "violation"}),
    ],
    ids=["another site", "the same site", "what another test finds"],
)
def test_a_test_behind_others_that_ran_out_of_fuel_still_counts(last, expected, here, monkeypatch):
    allow(monkeypatch, LARGE_STEPS=2)
    monkeypatch.setattr(putting_off, "WASTED_STEPS", 1)
    monkeypatch.setattr(bench, "QUICK", Budget(50, 100, 100))
    monkeypatch.setattr(bench, "CAREFUL", Budget(100, 200, 100))
    tests = f"import app, state, store\ndef test_long():\n    app.work(18)\ndef test_last():\n    {last}\n"
    reader = "import state, store\ndef test_it(tmp_path):\n    store.connect(state.PATH or str(tmp_path))\n"
    files = {"app.py": ENDLESS, "state.py": "PATH = ''\n", "store.py": STORE, "test_a.py": tests, "test_b.py": reader}

    assert verdicts(here, files) == expected


LOOPS = (
    "".join(f"{' ' * depth}for _ in range(30):\n" for depth in range(1, 9)) + " " * 9 + "word = str(word)[:3] + 'x'\n"
)


@pytest.mark.parametrize("hook", ["pytest_configure(config)", "pytest_collection_modifyitems(items)"])
@pytest.mark.parametrize("change", ["os.environ['TO'] = 'data'", "state.PATH = 'data'"])
def test_a_hook_that_is_broken_off_may_still_change_what_tests_find(hook, change, here, monkeypatch):
    monkeypatch.setattr(bench, "QUICK_MODULE", Budget(400, 400, 10_000))
    monkeypatch.setattr(bench, "CAREFUL_MODULE", Budget(500, 500, 10_000))
    conftest = "import os, state, tempfile\nos.environ['TO'] = tempfile.mkdtemp()\n"
    conftest += f"def {hook}:\n word = ''\n{LOOPS} {change}\n"

    found = verdicts(here, {"state.py": "PATH = ''\n", "conftest.py": conftest, "test_b.py": READS})

    assert found == {"test_b.py": "unproven"}


@pytest.mark.parametrize(("steps", "verdict"), [(1_000_000, "proven"), (0, "unproven")])
def test_a_closer_look_that_takes_too_many_steps_leaves_the_doubt(steps, verdict, here, monkeypatch):
    monkeypatch.setattr(bench, "MAX_STEPS", steps)
    monkeypatch.setattr(bench, "QUICK", Budget(0, 20, 20))
    busy = ISOLATED.replace("    store.", "    total = 1\n" * 300 + "    store.")
    busy = busy.replace("str(tmp_path)", "[str(tmp_path)][0]")

    assert verdicts(here, {"store.py": STORE, "test_0.py": busy}) == {"store.py": verdict}
