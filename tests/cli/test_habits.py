import os
import pty
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from chroma_lint import __version__
from chroma_lint.check import Options, check
from chroma_lint.cli.arguments import parse_arguments
from tests.support.command import COMMAND, LEAK, STORE, command, process, reported, write


def with_analysis(body):
    """The command, with another function in place of the analysis and no delay before progress shows."""
    script = f"""
import sys, time, chroma_lint.analysis, chroma_lint.check, chroma_lint.cli.terminal
real = chroma_lint.analysis.analyse
def analyse(project, **options):
    {body}
    return real(project)
chroma_lint.analysis.analyse = analyse
chroma_lint.check.may_have_findings = lambda project: True
chroma_lint.cli.terminal._QUIET_SECONDS = 0
sys.exit(chroma_lint.cli.main())
"""
    return [sys.executable, "-c", script]


def on_terminal(arguments, **environment):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", **environment}
    shown = b""
    with subprocess.Popen(arguments, stdout=theirs, stderr=theirs, env=environment), suppress(OSError):
        os.close(theirs)
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    return shown.decode()


def test_version():
    assert command("--version").out == f"chroma-lint {__version__}\n"


@pytest.mark.parametrize("name", [[], ["check"], ["sites"], ["explain"]])
def test_every_example_in_the_help_parses(name):
    examples = [line.strip() for line in command(*name, "--help").out.splitlines() if line.startswith("  chroma-lint")]
    assert examples
    for example in examples:
        assert parse_arguments(shlex.split(example.split("   ")[0])[1:]).run


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "commands:"),
        (["--nonsense"], "unrecognized arguments"),
        (["check", "--nonsense"], "unrecognized arguments"),
        (["check", "missing"], "missing: No such file or directory"),
        (["check", "--select=E501"], "--select: no rule is called `E501`"),
        (["check", "--baseline=missing.json"], "no such baseline"),
        (["check", "--diff", "--format=json"], "--diff prints only a patch"),
        (["explain", "CHR1O1"], "Did you mean `CHR101`?"),
        (["explain", "store.py"], "add a line"),
        (["explain", ".:1"], "is a directory"),
        (["explain", "missing.py:1"], "No such file"),
        (["purge"], "--host"),
    ],
)
def test_a_check_that_cannot_be_done_exits_with_2(here, arguments, message):
    write(here, LEAK)
    run = command(*arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_paths_limit_the_report_but_not_the_analysis(here):
    write(here, {**LEAK, "unreached.py": STORE, "store_two.py": ""})
    assert reported("store.py") == reported("unreached.py", "--no-cache", "store.py", ".") == ["store.py:5: CHR001"]
    assert reported("unreached.py") == []
    assert reported("unreached.py", "--all-code") == ["unreached.py:5: CHR001"]


def test_the_python_surface(here):
    write(here, {**LEAK, "unreached.py": STORE})
    (outcome,) = check([Path()], Options())
    assert [(str(finding.place), finding.code) for finding in outcome.findings] == [("store.py:5", "CHR001")]
    assert {site.place.path: site.verdict for site in outcome.sites} == {
        "store.py": "violation",
        "unreached.py": "unreached",
    }


def test_selecting_an_opt_in_rule_says_that_it_is_off(here):
    assert "add --enable CHR104" in command("check", "--select=CHR104").err
    assert command("check", "--select=CHR104", "--enable=CHR104").err == ""


def test_sites_says_when_some_may_be_missing(here):
    write(here, {"store.py": STORE + "def broken(:\n"})
    assert "sites may be missing: store.py" in command("sites").err


def test_colour_only_on_a_terminal(here):
    write(here, LEAK)
    assert "\x1b[1;31mCHR001\x1b[0m" in on_terminal([*COMMAND, "check"])
    assert "\x1b" not in on_terminal([*COMMAND, "check"], NO_COLOR="1", FORCE_COLOR="1")
    assert "\x1b" not in on_terminal([*COMMAND, "check"], TERM="dumb")
    assert "\x1b" not in process(*COMMAND, "check").out
    assert "\x1b" in process(*COMMAND, "check", FORCE_COLOR=1).out


def test_progress_only_on_a_terminal_and_wiped_at_the_end(here):
    check = [*with_analysis("options['progress'] and options['progress']('reading')"), "check", "--no-cache"]
    assert on_terminal(check, NO_COLOR="1").startswith("\r\x1b[Kreading\r\x1b[KNo findings")
    assert process(*check).err == ""


@pytest.mark.parametrize("arguments", [["check"], ["explain", "CHR001"]])
def test_a_closed_pipe_is_quiet(here, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_ctrl_c_is_quiet(here):
    body = "import signal; signal.signal(2, signal.default_int_handler); print(flush=True); time.sleep(60)"
    with subprocess.Popen([*with_analysis(body), "check"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert (*child.communicate(), child.returncode) == (b"", b"", 130)


def test_an_internal_error_is_neither_a_pass_nor_a_traceback(here):
    run = process(*with_analysis("1 / 0"), "check")
    assert run.status == 2
    assert run.err.startswith("chroma-lint: internal error")
    assert "Traceback" in process(*with_analysis("1 / 0"), "check", CHROMA_LINT_DEBUG=1).err


def test_output_survives_an_ascii_terminal(here):
    write(here, {"café.py": STORE})
    assert process(*COMMAND, "check", PYTHONIOENCODING="ascii").out.startswith("caf\\xe9.py:5:12: CHR001")
