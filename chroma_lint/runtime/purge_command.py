"""`chroma-lint purge`: its options, what it prints and its exit status. chromadb loads only once it runs."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from chroma_lint.chroma.names import DEFAULT_TENANT
from chroma_lint.project.config import load_settings
from chroma_lint.project.discovery import find_root
from chroma_lint.project.tables import CannotCheck
from chroma_lint.runtime.purge import DEFAULT_PATTERNS, Leftover, Selection, drop, find_leftovers
from chroma_lint.runtime.purge_target import CannotPurge, Target, describe, open_directory, open_server

_PROGRESS_EVERY = 100
_INTERRUPTED = 130


def add_arguments(parser: argparse.ArgumentParser) -> None:
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("--host", help="a Chroma server's name or address; needs --port")
    target.add_argument("--path", metavar="DIR", help="the directory of a store on disk")
    parser.add_argument("--port", type=int, help="the server's port")
    parser.add_argument("--ssl", action="store_true", help="connect with TLS")
    parser.add_argument(
        "--tenant",
        action="append",
        metavar="NAME",
        help=f"a tenant to look in; repeat it for more (default: {DEFAULT_TENANT})",
    )
    parser.add_argument(
        "--pattern",
        action="append",
        metavar="GLOB",
        help=f"names of leaked collections; repeat it for more (default: {' and '.join(DEFAULT_PATTERNS)})",
    )
    parser.add_argument("--yes", action="store_true", help="drop them; without this, only list them")


def run(args: argparse.Namespace) -> int:
    try:
        test_names = load_settings(find_root(Path.cwd())).test_names
        selection = Selection(tuple(args.pattern or DEFAULT_PATTERNS), test_names)
        return _purge(_open(args), list(dict.fromkeys(args.tenant or [DEFAULT_TENANT])), selection, args.yes)
    except (CannotPurge, CannotCheck) as error:
        _tell(f"chroma-lint: {error}")
        return 2
    except KeyboardInterrupt:
        _tell("Interrupted. Run the same command again to finish.")
        return _INTERRUPTED


def _open(args: argparse.Namespace) -> Target:
    if args.path is not None:
        if args.port is not None or args.ssl:
            raise CannotPurge("--port and --ssl go with --host, not with --path")
        return open_directory(args.path)
    if args.port is None:
        raise CannotPurge("--host needs --port: there is no default target")
    return open_server(args.host, args.port, args.ssl)


def _purge(target: Target, tenants: Sequence[str], selection: Selection, confirmed: bool) -> int:
    leftovers, unread = find_leftovers(target, tenants, selection, _tell)
    for problem in unread:
        _tell(problem)
    if not leftovers:
        print(f"Nothing to drop in {target.label}.")
    elif not confirmed:
        for leftover in leftovers:
            print(f"would drop {leftover}")
        print(f"Would drop {_tally(leftovers)} in {target.label}. Nothing was changed: add --yes to drop them.")
    elif not _drop_all(target, leftovers):
        return 1
    return 1 if unread else 0


def _drop_all(target: Target, leftovers: Sequence[Leftover]) -> bool:
    dropped = []
    for done, leftover in enumerate(leftovers, 1):
        try:
            drop(target, leftover)
        except Exception as error:
            _tell(f"could not drop {leftover}: {describe(error)}")
        else:
            dropped.append(leftover)
            print(f"dropped {leftover}", flush=True)
        if done % _PROGRESS_EVERY == 0:
            _tell(f"{done:,} of {len(leftovers):,} done")
    failed = len(leftovers) - len(dropped)
    print(f"Dropped {_tally(dropped)} in {target.label}." + (f" {failed:,} could not be dropped." if failed else ""))
    return not failed


def _tally(leftovers: Sequence[Leftover]) -> str:
    counts = Counter(leftover.kind for leftover in leftovers)
    return " and ".join(f"{counts[kind]:,} {kind}{'s' * (counts[kind] != 1)}" for kind in ("database", "collection"))


def _tell(message: str) -> None:
    print(message, file=sys.stderr)
