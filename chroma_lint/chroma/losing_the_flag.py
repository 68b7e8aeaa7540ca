"""Whether a suite may take the flag away again. A client that is safe under it is then not safe for every caller.

To do so, code has to be able to change the environment, and either to get hold of the flag's name or to deal with all
variables at once. Only the uses of that name which plainly read the flag or turn it on are let pass.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TypeGuard

from chroma_lint.engine import ir
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.footprint import Trait
from chroma_lint.engine.searching import nodes_of_file
from chroma_lint.engine.source import Definition, names
from chroma_lint.proof.bench import Bench
from chroma_lint.results import Place
from chroma_lint.system.process import TRUE_WORDS

_ENVIRONMENTS = names("environ env")
_READ = names("get getenv setdefault")
_LIST_ALL = names("keys items copy")
_UNSET, _SET = names("delenv unsetenv delitem"), names("setenv putenv stubEnv")
_ALL_AT_ONCE = names("clear pop popitem del delete override") | _UNSET
_CHANGES_ENVIRONMENT = Trait.ALTERS_PROCESS | Trait.LASTS


def where_flag_may_be_lost(bench: Bench) -> Place | None:
    """It errs towards finding a place, after which every test has to be followed."""
    codebase, flags = bench.codebase, frozenset(bench.codebase.settings.flags)
    units = ((path, codebase.unit(path)) for path in sorted(bench.loads.below(bench.ecosystem.test_files())))
    code = [(path, definition) for path, unit in units if unit for definition in unit.outline]
    # Code that goes through all variables reads the flag too. It matters only if something then asks for it.
    endings = tuple(endings_of(flags))
    if not any(word.lower().endswith(endings) for word in set[str]().union(*(each.mentions for _, each in code))):
        return None
    for_all = (_may_change_all(bench, *each, flags) for each in code)
    return _may_change_by_name(bench, code, flags) or next(filter(None, for_all), None)


def endings_of(flags: Iterable[str]) -> list[str]:
    """In lower case. A class of settings may drop a variable's prefix."""
    return ["_".join(flag.lower().split("_")[-2:]) for flag in flags]


def _may_change_by_name(bench: Bench, code: Sequence[tuple[str, Definition]], flags: frozenset[str]) -> Place | None:
    holders, news = set(flags), set(flags)
    """The flags, and the names of what may hold theirs."""
    while news:
        naming = [(path, each) for path, each in code if each.kind != "import" and not news.isdisjoint(each.mentions)]
        renamed = {spelt.bound for _, each in code for spelt in each.facts.imports if spelt.member in news - flags}
        news = renamed
        for path, definition in naming:
            nodes = _nodes_of(bench.codebase, path, definition)
            harmless = {id(each) for node in nodes for each in _harmless_parts(node)}
            uses = [node for node in nodes if id(node) not in harmless and _names(node, holders, flags)]
            if uses and _may_change_environment(bench, path, definition):
                return Place(path, uses[0].line)
            # What a call makes of the name, such as the variable's value, is no longer the name.
            calls = (node for node in nodes if type(node) is ir.Call)
            handed_over = {id(argument.value) for call in calls for argument in call.arguments[:1]}
            if any(id(node) not in handed_over for node in uses):
                news.update(definition.defines[:1] if definition.kind != "statement" else definition.defines)
        news -= holders
        holders |= news
    return None


def _may_change_environment(bench: Bench, path: str, definition: Definition) -> bool:
    reach = bench.reach
    return bool(reach.with_loads(reach.footprint(path, definition.first_line)).traits & _CHANGES_ENVIRONMENT)


def _nodes_of(codebase: Codebase, path: str, definition: Definition) -> list[ir.Node]:
    return list(nodes_of_file(codebase, path, range(definition.first_line, definition.last_line + 1)))


def _names(node: ir.Node, holders: Collection[str], flags: Collection[str]) -> bool:
    """A variable that is called like a flag holds its value. To read that names nothing."""
    if isinstance(node, ir.Constant):
        return node.value in holders or any(f"{flag}=" in str(node.value) for flag in flags)
    if isinstance(node, (ir.Assign, ir.Bind, ir.Delete)):
        return type(node.target) is ir.Attribute and node.target.name in flags
    if isinstance(node, ir.Argument):
        return node.keyword in flags
    return isinstance(node, (ir.Name, ir.Attribute, ir.Parameter)) and node.name in holders and node.name not in flags


def _harmless_parts(node: ir.Node) -> Iterator[ir.Node | None]:
    """Those that only serve to read a variable, to turn it on, or to give a constant its name."""
    if isinstance(node, ir.Call) and node.arguments:
        is_turned_on = _name(node.callee) in _SET and _is_on(node.arguments[-1].value)
        yield node.arguments[0].value if is_turned_on or _name(node.callee) in _READ else None
    elif isinstance(node, (ir.Assign, ir.Bind)):
        yield node.target if type(node.target) is ir.Name else None
        yield from (node, getattr(node.target, "key", None)) if _is_on(node.value) else ()
    elif isinstance(node, (ir.Entry, ir.Argument)) and _is_on(node.value):
        yield getattr(node, "key", node)
    elif isinstance(node, ir.Operation) and node.operator in ("in", "not in"):
        yield node.operands[0]
    if not isinstance(node, ir.Delete):
        read = (each for each in ir.children(node) if each is not getattr(node, "target", None) or _is_read(node))
        yield from (each.key for each in read if type(each) is ir.Index and _name(each.target) in _ENVIRONMENTS)


def _is_read(holder: ir.Node) -> TypeGuard[ir.Attribute | ir.Index]:
    return isinstance(holder, (ir.Attribute, ir.Index))


def _may_change_all(bench: Bench, path: str, definition: Definition, flags: Collection[str]) -> Place | None:
    is_test = bench.ecosystem.is_test_code(path)
    may_empty = not definition.mentions.isdisjoint(_ALL_AT_ONCE)
    names_environment = not definition.mentions.isdisjoint(_ENVIRONMENTS) or "override" in definition.mentions
    if not names_environment or not (may_empty or is_test) or not _may_change_environment(bench, path, definition):
        return None
    nodes = _nodes_of(bench.codebase, path, definition)
    looked_into = {id(node.target) for node in nodes if _is_read(node) and _name(node) not in _LIST_ALL}
    goes_through_all = any(_name(node) in _ENVIRONMENTS and id(node) not in looked_into for node in nodes)
    changing = (
        Place(path, node.line)
        for node in nodes
        if _empties(node)
        or (goes_through_all and _unsets_any(node))
        or (is_test and _replaces(node, flags))
        or (_overrides(node) and _is_in_a_dotenv_file(bench.codebase, flags))
    )
    return next(changing, None)


def _name(node: ir.Node | None) -> object:
    """What an attribute, a variable or a constant spells. None for anything computed."""
    return node.value if isinstance(node, ir.Constant) else getattr(node, "name", None)


def _is_on(value: ir.Node) -> bool:
    return isinstance(value, ir.Constant) and str(value.value) in TRUE_WORDS


def _empties(node: ir.Node) -> bool:
    if not isinstance(node, ir.Call):
        return False
    if isinstance(node.callee, ir.Attribute) and node.callee.name in ("clear", "popitem"):
        return _name(node.callee.target) in _ENVIRONMENTS
    clears = any(each.keyword == "clear" and _name(each.value) is not False for each in node.arguments)
    return clears and any(_name(each.value) in ("environ", "os.environ") for each in node.arguments)


def _unsets_any(node: ir.Node) -> bool:
    if isinstance(node, ir.Call) and _name(node.callee) in ("pop", *_UNSET):
        return not any(isinstance(each.value, ir.Constant) for each in node.arguments[:1])
    return isinstance(node, ir.Delete) and type(node.target) is ir.Index and type(node.target.key) is not ir.Constant


def _replaces(node: ir.Node, flags: Collection[str]) -> bool:
    """It gives this process or a child an environment that is written out, and has no flag."""
    if isinstance(node, ir.Call) and _name(node.callee) in ("setattr", "object", "patch", "replaceProperty"):
        spelt = [_name(each.value) for each in node.arguments]
        return not _ENVIRONMENTS.isdisjoint(spelt) or "os.environ" in spelt
    target = node.target if isinstance(node, ir.Assign) else node.key if isinstance(node, ir.Entry) else None
    name = node.keyword if isinstance(node, ir.Argument) else None if isinstance(target, ir.Name) else _name(target)
    value = getattr(node, "value", None)
    if name not in _ENVIRONMENTS or not isinstance(value, ir.Mapping):
        return False
    return not any(entry.key is None or _name(entry.key) in flags for entry in value.entries)


def _overrides(node: ir.Node) -> bool:
    if not isinstance(node, (ir.Argument, ir.Entry)):
        return False
    name = node.keyword if isinstance(node, ir.Argument) else _name(node.key)
    return name == "override" and _name(node.value) is not False


def _is_in_a_dotenv_file(codebase: Codebase, flags: Collection[str]) -> bool:
    paths = (path for path in codebase.project.files if ".env" in path)
    return any(codebase.spells_any(path, flags) for path in paths)
