"""`chroma-lint explain`."""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from chroma_lint.cli.commands import analysis_options, check_with_progress
from chroma_lint.cli.terminal import output_style
from chroma_lint.project.tables import CannotCheck
from chroma_lint.report.selection import code_of, no_such_rule
from chroma_lint.report.sites import render_proof
from chroma_lint.report.style import Style
from chroma_lint.report.text import render_finding
from chroma_lint.rules.catalog import RULES

# A column and a last colon may follow, as they do in a finding that was copied.
_PLACE = re.compile(r"(.+?):(\d{1,9})(?::\d+)?:?", re.DOTALL)


def run_explain(arguments: Namespace) -> int:
    topic, style = arguments.topic, replace(output_style(), full_traces=True)
    if topic is None:
        sys.stdout.write(_rule_list(style))
    elif code_of(topic) in RULES:
        sys.stdout.write(_page(RULES[code_of(topic)].page, style))
    elif place := _PLACE.fullmatch(topic):
        sys.stdout.write(_proof(place[1], int(place[2]), arguments, style))
    elif os.path.exists(topic):
        raise CannotCheck(f"add a line, as in `{topic}:12`. `chroma-lint sites {topic}` lists the sites there.")
    else:
        raise CannotCheck(no_such_rule(topic))
    return 0


def _rule_list(style: Style) -> str:
    widest = max(len(rule.name) for rule in RULES.values())
    return "".join(
        f"{style(rule.code, 'bold')}  {rule.name:{widest}}  {rule.summary}{' (opt-in)' * rule.opt_in}\n"
        for rule in RULES.values()
    )


def _page(markdown: str, style: Style) -> str:
    lines = []
    in_code = False
    for line in markdown.splitlines():
        in_code ^= line.startswith("```")
        look = "dim" if line.startswith("```") else "cyan" if in_code else "bold" if line.startswith("#") else None
        lines.append(style(line, look) + "\n")
    return "".join(lines)


def _proof(file: str, line: int, arguments: Namespace, style: Style) -> str:
    if os.path.isdir(file):
        raise CannotCheck(f"{file} is a directory. `chroma-lint sites {file}` lists the sites in it.")
    (outcome,) = check_with_progress([Path(file)], replace(analysis_options(arguments), all_worlds=True))
    if sites := [site for site in outcome.sites if site.place.line == line]:
        return "\n".join(render_proof(outcome, site, style) for site in sites)
    found = (*outcome.findings, *outcome.silenced, *outcome.baselined)
    if findings := [finding for finding in found if finding.place.line == line or finding.code == "CHR901"]:
        return "\n".join(render_finding(outcome, finding, style) + "\n" for finding in findings)
    lines = ", ".join(dict.fromkeys(str(site.place.line) for site in outcome.sites))
    hint = f"Sites in this file start on these lines: {lines}." if lines else "This file has none."
    raise CannotCheck(f"{file}:{line}: no call that builds a Chroma client starts here. {hint}")
