"""The command line's grammar and help."""

from __future__ import annotations

import argparse
from pathlib import Path

from chroma_lint import __version__
from chroma_lint.cli.commands import run_check, run_sites
from chroma_lint.cli.explain import run_explain
from chroma_lint.cli.server import run_server

_EXAMPLES = """\
examples:
  chroma-lint check                      check the project around the working directory
  chroma-lint sites                      see where each client points, in tests and in production
  chroma-lint explain CHR001             read a rule's page
  chroma-lint explain app/store.py:12    read the proof for one client

exit status: 0 clean, 1 findings, 2 the check couldn't be done"""

_CHECK_EXAMPLES = """\
examples:
  chroma-lint check app/                 analyse the whole project, report on app/
  chroma-lint check --diff               show the fixes that can be proved safe
  chroma-lint check --write-baseline     accept today's findings, and fail only on new ones
  chroma-lint check --enable CHR104 --format json

exit status: 0 clean, 1 findings, 2 the check couldn't be done"""

_SITES_EXAMPLES = """\
columns:
  tests, flag on      the tests, with UNIT_TEST_MODE (or your own flag) on from the start
  tests, plain run    the tests, started without it
  production          everything but the tests, with the flag off

examples:
  chroma-lint sites
  chroma-lint sites app/store.py --format json"""

_EXPLAIN_EXAMPLES = """\
examples:
  chroma-lint explain                    list the rules
  chroma-lint explain CHR101
  chroma-lint explain app/store.py:12"""


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="chroma-lint",
        description="Keeps test runs out of production's Chroma vector database.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"chroma-lint {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, purpose: str, epilog: str | None = None) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=purpose,
            description=purpose[0].upper() + purpose[1:] + ".",
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    _add_check(command("check", "report leaks into production, and stubs that make a skip guard lie", _CHECK_EXAMPLES))
    _add_sites(command("sites", "list every client with its verdict, store and namespace", _SITES_EXAMPLES))
    _add_explain(command("explain", "print a rule's page, or the proof for one site", _EXPLAIN_EXAMPLES))
    _add_server(command("server", "run a language server for an editor, on standard input and output"))
    purge = command("purge", "delete the test data that runs have left in a store")
    if argv[:1] == ["purge"]:
        from chroma_lint.runtime.purge import command as purge_command

        purge_command.add_arguments(purge)
        purge.set_defaults(run=purge_command.run)

    arguments, rest = parser.parse_known_args(argv)
    if rest and argv[0] in commands.choices:  # Paths may stand on both sides of an option.
        return commands.choices[argv[0]].parse_intermixed_args(argv[1:])
    if rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if "run" not in arguments:
        parser.exit(2, parser.format_help())
    return arguments


def _add_check(parser: argparse.ArgumentParser) -> None:
    _add_paths(parser)
    formats = ("text", "concise", "json", "sarif", "github")
    parser.add_argument("--format", choices=formats, default="text", help="default: text")
    parser.add_argument("--full-traces", action="store_true", help="show every step of a long trace")
    for option, purpose in (
        ("--select", "report only these rules: codes, starts of codes or names, with commas between"),
        ("--ignore", "don't report these rules"),
        ("--enable", "turn on opt-in rules"),
    ):
        parser.add_argument(option, type=_words, action="extend", default=[], metavar="CODES", help=purpose)
    _add_analysis(parser)
    parser.add_argument("--baseline", type=Path, metavar="FILE", help="don't report the findings in this file")
    parser.add_argument("--write-baseline", action="store_true", help="record today's findings in the baseline")
    parser.add_argument("--fix", action="store_true", help="apply the fixes that can be proved safe")
    parser.add_argument("--diff", action="store_true", help="print those fixes as a patch, and change nothing")
    parser.set_defaults(run=run_check)


def _add_sites(parser: argparse.ArgumentParser) -> None:
    _add_paths(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    _add_analysis(parser)
    parser.set_defaults(run=run_sites)


def _add_explain(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("topic", nargs="?", metavar="CODE|FILE:LINE", help="a rule's code or name, or a site's place")
    _add_analysis(parser)
    parser.set_defaults(run=run_explain)


def _add_server(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="the default; some editors pass it")
    parser.set_defaults(run=run_server)


def _add_paths(parser: argparse.ArgumentParser) -> None:
    purpose = "what to report on (default: .); the analysis sees the whole project around it"
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=purpose)


def _add_analysis(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all-code", action="store_true", help="start from all the code, not only from the tests")
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
    parser.add_argument("--jobs", type=_count, metavar="N", help="use at most N processes (default: one for each core)")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} isn't a whole number of 1 or more")
    return int(text)


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()
