import json
import multiprocessing
import re
import sys

import pytest

from tests.support.command import LEAK, STORE, TEST, command, process, reported, write

CALL = 'chromadb.PersistentClient("data")'
BROKEN = STORE + "def broken(:\n"

# Counts the processes that flake8 and its workers start, and can put another program in their place.
WATCHED_FLAKE8 = """
import multiprocessing, os, subprocess, sys
from flake8.main.cli import main

start = subprocess.Popen

def watched(arguments, **options):
    with open(os.environ["STARTED"], "a") as log:
        log.write("x")
    return start([sys.executable, "-c", os.environ["INSTEAD"]] if os.environ["INSTEAD"] else arguments, **options)

subprocess.Popen = watched
if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    sys.exit(main(sys.argv[2:]))
"""


def flake8(*arguments, **options):
    return process(sys.executable, "-m", "flake8", "--select=CHR", *arguments, **options)


def places(run):
    assert "Traceback" not in run.err
    found = [
        f"{path}:{line}: {code}" for path, line, code in re.findall(r"^(?:\./)?(.+?):(\d+):\d+: (\w+)", run.out, re.M)
    ]
    assert run.status == bool(found)
    return found


def watched(here, method, *arguments, instead=""):
    write(here.parent, {"watched.py": WATCHED_FLAKE8, "started": ""})
    started = here.parent / "started"
    run = process(sys.executable, here.parent / "watched.py", method, *arguments, STARTED=started, INSTEAD=instead)
    return run, len(started.read_text())


def test_a_report_is_the_commands_message_and_remedy(here):
    write(here, LEAK)
    (finding,) = json.loads(command("check", "--format=json").out)["findings"]
    assert flake8().out == f"./store.py:5:12: CHR001 {finding['message'].removesuffix('.')}. {finding['remedy']}\n"


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_one_analysis_under_every_start_method(here, method):
    write(here, LEAK)
    run, analyses = watched(here, method, "--select=CHR", "-j3")
    assert (places(run), analyses) == (["store.py:5: CHR001"], 1)


@pytest.mark.parametrize("option", ["--select=E,F,W", "--extend-ignore=C"])
def test_no_analysis_when_no_code_is_selected(here, option):
    write(here, LEAK)
    run, analyses = watched(here, "spawn", option, "-j2")
    assert (places(run), analyses) == ([], 0)


@pytest.mark.parametrize("instead", ["import os; os.kill(os.getpid(), 9)", "raise TypeError('oops')"])
def test_a_crash_is_a_finding_and_loses_no_other(here, instead):
    write(here, {**LEAK, "unused.py": "import os\n"})
    run, _ = watched(here, "spawn", "-j2", instead=instead)
    assert places(run) == ["store.py:1: CHR901", "unused.py:1: F401"]
    assert "the analysis failed" in run.out


def test_noqa_is_read_alike(here):
    lines = [
        ("import chromadb", ""),
        (f"{CALL}  # noqa: CHR001", ""),
        (f"{CALL}  # NOQA:E501,CHR001 because", ""),
        (f"{CALL}  # noqa: CHR", ""),
        (f"{CALL}  # noqa", ""),
        (f"{CALL}  # noqa CHR002", ""),
        (f"{CALL}  #noqa: CHR001", "CHR001"),
        (f"{CALL}  # noqa: E501", "CHR001"),
        (f"{CALL}  # noqa: CHR002", "CHR001 CHR902"),
        (f"{CALL}  # noqa: CHR001, CHR002", "CHR902"),
        (f"{CALL}, \\", ""),
        ("    1  # noqa: CHR001", ""),
        (f'{CALL}, """', ""),
        ('"""  # noqa: CHR001', ""),
        ("chromadb.PersistentClient(", "CHR001"),
        ('    "data")  # noqa: CHR001', "CHR902"),
        ("x = '# noqa: CHR001'", ""),
        ("x = 1  # noqa: CHR999", "CHR902"),
        ("x = 1  # noqa: CHR001, CHR902", ""),
        ("x = 1  # noqa: CHR104", ""),
    ]
    write(here, {"a.py": "".join(f"{line}\n" for line, _ in lines)})
    expected = [f"a.py:{number}: {code}" for number, (_, codes) in enumerate(lines, 1) for code in codes.split()]
    assert places(flake8()) == reported() == expected
    assert "a.py:2: CHR001" in places(flake8("--disable-noqa"))


def test_an_unused_comment_cannot_hide_its_own_report(here):
    write(here, {"a.py": "x = 1\ny = 2  # noqa: CHR\n"})
    assert reported() == ["a.py:2: CHR902"]
    assert flake8().out.startswith("./a.py:1:1: CHR902 in a.py, line 2: ")


def test_a_file_wide_comment_silences_only_what_it_names(here):
    write(here, {**LEAK, "store.py": STORE + "# flake8: noqa\n"})
    assert places(flake8()) == reported() == []
    write(here, {"store.py": STORE + "# flake8: noqa: E501\n"})
    assert reported() == ["store.py:5: CHR001"]
    assert re.match(r"\./test_store\.py:\d+:\d+: CHR001 in store\.py, line 5: ", flake8().out)


@pytest.mark.parametrize("arguments", [[], ["test_store.py"], ["--exclude=store.py"]])
def test_a_file_that_flake8_hides_is_reported_at_its_import(here, arguments):
    write(here, {"a.py": "", "store.py": BROKEN, "test_store.py": "\n" + TEST})
    run = flake8("--select=CHR901", *arguments)
    assert places(run) == ["test_store.py:2: CHR901"]
    assert "in store.py, line " in run.out


def test_or_else_on_the_first_file_that_can_show_it(here):
    write(here, {"a.py": "# flake8: noqa\n", "b.py": "", "c.py": "x = 1  # noqa\ny = 2\n", "test_a.py": BROKEN})
    assert places(flake8("--per-file-ignores=b.py:CHR")) == ["c.py:2: CHR901"]


def test_or_else_without_flake8s_help(here):
    write(here, {"store.py": BROKEN})
    assert places(flake8()) == reported()
    assert [place[-4:] for place in places(flake8("--select=CHR,E9"))] == ["E999"]


@pytest.mark.parametrize(("select", "code"), [("CHR", "CHR901"), ("CHR001", "CHR001")])
def test_bad_settings_never_pass(here, select, code):
    write(here, {"a.py": "", "chroma-lint.toml": "flag = []"})
    run = flake8(f"--select={select}")
    assert places(run) == [f"a.py:1: {code}"]
    assert "Did you mean `flags`?" in run.out


def test_a_missing_path_never_passes(here):
    write(here, LEAK)
    assert places(flake8("store.py", "typo")) == ["store.py:1: CHR901", "store.py:5: CHR001"]
    assert flake8("typo").status == 1


def test_a_buffer_is_laid_over_its_file(here):
    write(here, {**LEAK, "store.py": "def connect():\n    pass\n"})
    assert places(flake8("--stdin-display-name=store.py", "-", stdin="\n" + STORE)) == ["store.py:6: CHR001"]
    latin1 = ("# coding: latin-1\né = 1\n" + STORE).encode("latin-1")
    assert places(flake8("--stdin-display-name=store.py", "-", stdin=latin1)) == ["store.py:7: CHR001"]
    assert places(flake8()) == []


def test_a_changed_test_shows_the_client_that_it_exposes(here):
    write(here, LEAK)
    assert places(flake8("test_store.py")) == places(flake8("--exclude=store.py")) == ["test_store.py:5: CHR001"]
    assert places(flake8("test_store.py", "store.py")) == ["store.py:5: CHR001"]
    assert places(flake8("--stdin-display-name=test_new.py", "-", stdin="\n" + TEST)) == ["test_new.py:6: CHR001"]


def test_flake8s_own_checks_do_not_wait_for_the_analysis(here):
    """The stand-in for the analysis ends only when another plugin has been asked about both files."""
    plugin = "def note(tree, filename):\n    open(filename + '.seen', 'w').close()\n    return []\n"
    config = "[flake8:local-plugins]\nextension = X = noting:note\npaths = .\n"
    write(here, {"a.py": "", "b.py": "", "noting.py": plugin, ".flake8": config})
    waiting = """
import os, sys, time
for _ in range(6000):
    if os.path.exists("a.py.seen") and os.path.exists("b.py.seen"):
        sys.exit("both were seen")
    time.sleep(0.01)
"""
    run, _ = watched(here, "spawn", "--select=CHR", "-j1", "a.py", "b.py", instead=waiting)
    assert "both were seen" in run.out


def test_a_program_may_check_a_file_without_flake8s_manager(here):
    write(here, LEAK)
    script = """
from flake8.checker import FileChecker
from flake8.options.parse_args import parse_args
plugins, options = parse_args([])
print(FileChecker(filename="store.py", plugins=plugins.checkers, options=options).run_checks()[1])
"""
    assert process(sys.executable, "-c", script).out.startswith("[('CHR001', 5, 11, ")


def test_a_buffer_needs_no_file(here):
    write(here, LEAK)
    test = STORE.replace("connect", "test_new")
    assert places(flake8("--stdin-display-name=new/test_new.py", "-", stdin=test)) == ["new/test_new.py:5: CHR001"]
    assert places(flake8("-", stdin=STORE)) == ["stdin:5: CHR001"]


def test_the_baseline_is_honoured(here):
    write(here, {"a.py": "", "store.py": STORE, "chroma-lint.toml": "baseline = 'known.json'"})
    command("check", "--write-baseline")
    assert places(flake8()) == []
    write(here, {"store.py": "x = 1\n"})
    assert flake8().out.startswith("./store.py:1:1: CHR902 in known.json, line 5: ")
    assert places(flake8("a.py")) == []


def test_both_tools_exclusions_hold(here):
    write(here, {"old/a.py": STORE, "b.py": STORE, "c.py": STORE, "chroma-lint.toml": "exclude = ['old']"})
    assert places(flake8("--exclude=b.py")) == places(flake8("old/a.py", "c.py")) == ["c.py:5: CHR001"]


def test_nested_projects_keep_their_own_settings(here):
    write(here, {"a.py": STORE, "in/a.py": STORE, "chroma-lint.toml": "ignore = ['CHR001']", "in/chroma-lint.toml": ""})
    assert places(flake8()) == reported() == ["in/a.py:5: CHR001"]


def test_flake8s_python_api_may_name_any_file(here):
    write(here.parent / "other", LEAK)
    script = """
from flake8.api.legacy import get_style_guide
print(get_style_guide(select=["CHR"]).check_files(["../other"]).total_errors)
"""
    assert process(sys.executable, "-c", script).out.endswith("\n1\n")


def test_the_projects_modules_are_never_imported(here):
    trap = "open('imported', 'w')\n"
    write(here, {**LEAK, "libcst.py": trap, "platformdirs.py": trap})
    assert places(flake8()) == ["store.py:5: CHR001"]
    assert process(sys.executable, "-m", "chroma_lint", "check", "--no-cache").status == 1
    assert not (here / "imported").exists()
