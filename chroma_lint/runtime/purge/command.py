"""`chroma-lint purge`: its options, what it prints and its exit status. chromadb loads only once it runs."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from chroma_lint.chroma.names import DEFAULT_DATABASE, DEFAULT_TENANT
from chroma_lint.project.config import load_settings
from chroma_lint.project.discovery import find_root, shared_directories
from chroma_lint.project.tables import CannotCheck
from chroma_lint.runtime.ownership import Ownership
from chroma_lint.runtime.ownership_analysis import analyse_ownership
from chroma_lint.runtime.purge.decisions import Decider, Named, options_for_many
from chroma_lint.runtime.purge.directory import open_directory
from chroma_lint.runtime.purge.plan import Item, PurgePlan, drop, plan_purge
from chroma_lint.runtime.purge.server import open_server
from chroma_lint.runtime.purge.target import CannotPurge, PurgeTarget, describe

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
        "--database",
        action="append",
        default=[],
        metavar="NAME",
        help="a database to drop, or a glob; repeat it for more",
    )
    parser.add_argument(
        "--pattern",
        action="append",
        default=[],
        metavar="GLOB",
        help="collections to drop, such as 'test-*'; repeat it for more",
    )
    parser.add_argument("--yes", action="store_true", help="drop them; without this, only list them")


def run(args: argparse.Namespace) -> int:
    try:
        root = find_root(Path.cwd())
        named = Named(tuple(args.database), tuple(args.pattern), load_settings(root).test_names)
        tenants = list(dict.fromkeys(args.tenant or [DEFAULT_TENANT]))
        if DEFAULT_DATABASE in named.databases and DEFAULT_TENANT in tenants:
            raise CannotPurge(
                f"refusing to drop {DEFAULT_TENANT}/{DEFAULT_DATABASE}. Name its collections with --pattern."
            )
        target = _open(args)
        plan = plan_purge(target, tenants, Decider(named, lambda: _analyse(root), target.is_store_of), _tell)
        return _carry_out(plan, target, args.yes)
    except (CannotPurge, CannotCheck) as error:
        _tell(f"chroma-lint: {error}")
        return 2
    except KeyboardInterrupt:
        _tell("Interrupted. Run the same command again to finish.")
        return _INTERRUPTED


def _open(args: argparse.Namespace) -> PurgeTarget:
    if args.path is not None:
        if args.port is not None or args.ssl:
            raise CannotPurge("--port and --ssl go with --host, not with --path")
        return open_directory(args.path)
    if args.port is None:
        raise CannotPurge("--host needs --port: there is no default target")
    return open_server(args.host, args.port, args.ssl)


def _analyse(root: Path) -> Ownership:
    if root in shared_directories():  # A home directory is no project, and takes long to search.
        return Ownership()
    _tell(f"looking for the tests' own databases in {root}")
    ownership = analyse_ownership(root)
    if ownership.problem:
        raise CannotPurge(ownership.problem)
    return ownership


def _carry_out(plan: PurgePlan, target: PurgeTarget, confirmed: bool) -> int:
    for problem in plan.unread:
        _tell(problem)
    for item, decision in plan.kept.items():
        print(f"kept {item}: {decision.reason}; {decision.option} would drop it")
    failed = False
    if not plan.dropped:
        print(f"Nothing to drop in {target.label}.")
    elif confirmed:
        failed = not _drop_all(plan, target)
    else:
        for item, decision in plan.dropped.items():
            print(f"would drop {item}: {decision.reason}")
        print(f"Would drop {_tally(plan.dropped)} in {target.label}. Nothing was changed: add --yes to drop them.")
    if plan.kept:
        print(f"Kept {_tally(plan.kept)} with names like test data.")
    for option, count in options_for_many(item.collection for item in plan.kept if item.collection).items():
        print(f"{option} would drop {count:,} of them.")
    return 1 if failed or plan.unread else 0


def _drop_all(plan: PurgePlan, target: PurgeTarget) -> bool:
    dropped = []
    for done, (item, decision) in enumerate(plan.dropped.items(), 1):
        try:
            drop(target, item)
        except Exception as error:
            _tell(f"could not drop {item}: {describe(error)}")
        else:
            dropped.append(item)
            print(f"dropped {item}: {decision.reason}", flush=True)
        if done % _PROGRESS_EVERY == 0:
            _tell(f"{done:,} of {len(plan.dropped):,} done")
    failed = len(plan.dropped) - len(dropped)
    print(f"Dropped {_tally(dropped)} in {target.label}." + (f" {failed:,} could not be dropped." if failed else ""))
    return not failed


def _tally(items: Iterable[Item]) -> str:
    counts = Counter(item.kind for item in items)
    return " and ".join(f"{counts[kind]:,} {kind}{'s' * (counts[kind] != 1)}" for kind in ("database", "collection"))


def _tell(message: str) -> None:
    print(message, file=sys.stderr)
