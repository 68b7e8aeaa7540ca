"""Which rules are on, and which of them are reported."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from chroma_lint.project.settings import Settings
from chroma_lint.project.tables import CannotCheck, suggestion
from chroma_lint.rules.catalog import OPT_IN, RULES

_CODES_BY_NAME = {rule.name: rule.code for rule in RULES.values()}


@dataclass(frozen=True)
class Choice:
    """Codes, starts of codes or rule names, as the command line gives them."""

    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    enable: tuple[str, ...] = ()


@dataclass(frozen=True)
class Selection:
    on: frozenset[str]
    """The rules that the analysis runs."""
    reported: frozenset[str]
    dormant: frozenset[str]
    """Opt-in rules that `select` names in full, but nothing enables."""


def select_rules(settings: Settings, source: str, choice: Choice) -> Selection:
    """`--select` replaces the settings' `select` and `ignore`; `--ignore` and `--enable` add to theirs."""
    select = _prefixes(settings.select, f"{source}: `select`")
    ignore = _prefixes(settings.ignore, f"{source}: `ignore`")
    enable = _prefixes(settings.enable, f"{source}: `enable`") + _prefixes(choice.enable, "--enable")
    if choice.select:
        select, ignore = _prefixes(choice.select, "--select"), ()
    ignore += _prefixes(choice.ignore, "--ignore")
    on = frozenset(code for code in RULES if code not in OPT_IN or code.startswith(enable))
    reported = frozenset(code for code in on if _closeness(code, select or ("C",)) > _closeness(code, ignore))
    return Selection(on, reported, dormant=OPT_IN.intersection(select) - on)


def code_of(word: str) -> str:
    """A rule's code for its name; anything else in capitals."""
    return _CODES_BY_NAME.get(word.lower(), word.upper())


def no_such_rule(word: str) -> str:
    return f"no rule is called `{word}`. {suggestion(word, [*RULES, *_CODES_BY_NAME])}"


def _prefixes(words: Iterable[str], where: str) -> tuple[str, ...]:
    for word in words:
        if not code_of(word).startswith("CHR") or not any(code.startswith(code_of(word)) for code in RULES):
            raise CannotCheck(f"{where}: {no_such_rule(word)}")
    return tuple(map(code_of, words))


def _closeness(code: str, prefixes: Iterable[str]) -> int:
    return max((len(prefix) for prefix in prefixes if code.startswith(prefix)), default=0)
