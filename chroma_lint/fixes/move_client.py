"""The fix for CHR001: under the flag, give the client a test database, or a temp directory if it takes none."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

import libcst as cst

from chroma_lint.chroma.names import DEFAULT_DATABASE
from chroma_lint.fixes import support_code, top_level
from chroma_lint.fixes.call_layout import CallLayout, bare, keyword
from chroma_lint.fixes.conventions import Conventions
from chroma_lint.fixes.document import Document, NoFix
from chroma_lint.fixes.signatures import HAND_OVER, Signature
from chroma_lint.fixes.support_code import Creator
from chroma_lint.results import Place

# Creating the database repeats some arguments, in tests only. These would give another value the second time.
_ONE_OFF_CALL = re.compile(r"next|pop\w*|input|read\w*|mk\w*temp\w*|\w*Temporary\w+|uuid\d|rand\w*|choice|now|time")
_ONE_OFF_SYNTAX = (cst.Await, cst.Yield, cst.NamedExpr, cst.GeneratorExp)


@dataclass(frozen=True)
class Move:
    """One way to fix a site."""

    place: Place
    signature: Signature
    when: Literal["always", "constant", "environment"]
    """Always suits a client that only tests build. The constant is the module's own, if it has one."""
    creates_database: bool
    spares_other_names: bool
    """Some tests pass a database of their own, which they keep."""


def move_clients(document: Document, moves: Sequence[Move], conventions: Conventions) -> tuple[bytes, set[Place]]:
    """The edited file, and the sites for which it creates the database."""
    calls = {_find_call(document, move): move for move in moves}
    body = document.module.body
    first_line = min(move.place.line for move in moves)
    index = max(at for at, statement in enumerate(body) if _first_line(document, statement) <= first_line)
    earlier = body[:index]
    if not _has_constant(earlier, conventions.flag):
        calls |= {call: replace(move, when="environment") for call, move in calls.items() if move.when == "constant"}

    plans = {call: found for call, move in calls.items() if (found := _creation(call, move))}
    functions = _Functions(document, earlier)
    reader = ""
    if any(move.when == "environment" for move in calls.values()):
        reader = functions.add(
            f"_{conventions.flag.lower().lstrip('_')}",
            support_code.flag_reader("{}", conventions, annotated=document.is_annotated),
        )
    modules = {"os"} if functions.new else set()
    relocator = ""
    if any(move.signature.directory for move in calls.values()):
        code = support_code.temp_directory("{}", annotated=document.is_annotated)
        relocator = functions.add("_test_directory_for", code)
        modules |= {"os", "tempfile"}
    creators = {}
    for creator in dict.fromkeys(creator for creator, _ in plans.values()):
        passed = {name for each, arguments in plans.values() if each is creator for name, _ in arguments}
        code = support_code.database_creator(
            "{}",
            creator,
            passed,
            conventions,
            annotated=document.is_annotated,
            has_chromadb=top_level.imports(earlier, "chromadb"),
        )
        creators[creator] = functions.add(creator.name, code)

    def rewrite(original: cst.Call, updated: cst.Call) -> cst.Call:
        move = calls[original]
        name: cst.BaseExpression = cst.SimpleString(document.string(conventions.database))
        if original in plans:
            creator, arguments = plans[original]
            name = cst.Call(cst.Name(creators[creator]), _passing(creator, arguments))
        tests = {"constant": conventions.flag, "environment": f"{reader}()"}
        flag = cst.parse_expression(tests[move.when]) if move.when in tests else None
        if move.signature.directory:
            at, argument = _directory_argument(updated, move.signature, relocator, flag)
        else:
            at, argument = _database_argument(document, updated, move, name, flag)
        return CallLayout(document, original, conventions.width).put(updated, at, argument)

    class Rewriter(cst.CSTTransformer):
        def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
            return rewrite(original_node, updated_node) if original_node in calls else updated_node

    edited = top_level.insert(document.module.visit(Rewriter()).body, index, functions.new, gap=2)
    for module in sorted(modules):
        longer = top_level.with_import(module, edited, before=index)
        edited, index = longer, index + len(longer) - len(edited)
    return document.save(document.module.with_changes(body=edited)), {calls[call].place for call in plans}


class _Functions:
    """The functions to add. One that an earlier fix added is used again."""

    def __init__(self, document: Document, earlier: Sequence[top_level.Statement]) -> None:
        self._document = document
        self._earlier = earlier
        self.new: list[top_level.Statement] = []

    def add(self, stem: str, template: str) -> str:
        taken = set(re.findall(r"\w+", "\n".join(self._document.lines)))
        for name in (stem if number == 1 else f"{stem}_{number}" for number in count(1)):
            (function,) = self._document.statements(template.replace("{}", name, 1))
            if name not in taken:
                self.new.append(function)
                break
            if any(top_level.spaced(each, 0).deep_equals(function) for each in self._earlier):
                break
        return name


def _find_call(document: Document, move: Move) -> cst.Call:
    parsed = document.parsed
    here = [node for node in parsed.starts if isinstance(node, cst.Call) and parsed.place(node) == move.place[1:]]
    if not here:
        raise NoFix("the client isn't built by a call that is written here")
    # In `HttpClient().heartbeat()` two calls start at one place.
    call = next((each for each in here if _called_name(each) == move.signature.name), here[-1])
    if any(call in _nodes(node) for node in parsed.starts if isinstance(node, cst.FormattedString)):
        raise NoFix("the call is inside an f-string")
    return call


def _called_name(call: cst.Call) -> str:
    name = call.func.attr if isinstance(call.func, cst.Attribute) else call.func
    return name.value if isinstance(name, cst.Name) else ""


def _first_line(document: Document, statement: top_level.Statement) -> int:
    if isinstance(statement, cst.SimpleStatementLine):
        return document.parsed.line(statement.body[0])
    return document.parsed.line(next(iter(getattr(statement, "decorators", ())), statement))


def _has_constant(body: Sequence[top_level.Statement], flag: str) -> bool:
    """A string would not do: production may well set the flag to `false`."""
    values = [
        each.value
        for each in top_level.small_statements(body)
        if isinstance(each, (cst.Assign, cst.AnnAssign))
        and cst.Name(flag).deep_equals(each.targets[0].target if isinstance(each, cst.Assign) else each.target)
    ]
    return bool(values) and all(
        isinstance(value, cst.Comparison) or (isinstance(value, cst.Name) and value.value in ("True", "False"))
        for value in values
    )


def _nodes(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    yield node
    for child in node.children:
        yield from _nodes(child)


def _is_repeatable(value: cst.BaseExpression) -> bool:
    return not any(
        isinstance(node, _ONE_OFF_SYNTAX)
        or (isinstance(node, cst.Call) and _ONE_OFF_CALL.fullmatch(_called_name(node)))
        for node in _nodes(value)
    )


def _names(call: cst.Call, signature: Signature) -> list[str]:
    """The parameter that each argument fills, or its star, or "" if that isn't known."""
    positional = iter(signature.parameters)
    names: list[str] = []
    for argument in call.args:
        if argument.star:
            positional = iter(())
        name = argument.keyword.value if argument.keyword else next(positional, "")
        names.append(argument.star or name)
    return names


def _creation(call: cst.Call, move: Move) -> tuple[Creator, list[tuple[str, cst.BaseExpression]]] | None:
    """The function that can create the database for this call, and the arguments that it needs."""
    names = _names(call, move.signature)
    found = move.signature.creator(names) if move.creates_database and "*" not in names else None
    if found is None:
        return None
    creator, wanted = found
    arguments = [(wanted[name], each.value) for name, each in zip(names, call.args, strict=True) if name in wanted]
    return (creator, arguments) if all(_is_repeatable(value) for _, value in arguments) else None


def _passing(creator: Creator, arguments: list[tuple[str, cst.BaseExpression]]) -> list[cst.Arg]:
    passed: list[cst.Arg] = []
    in_order = True
    for position, (name, value) in enumerate(arguments):
        in_order = in_order and creator.always[position : position + 1] == (name,)
        passed.append(
            cst.Arg(value, star="**") if name == "**" else cst.Arg(value) if in_order else keyword(name, value)
        )
    return passed


def _directory_argument(
    call: cst.Call, signature: Signature, relocator: str, flag: cst.BaseExpression | None
) -> tuple[int, cst.Arg]:
    names = _names(call, signature)
    if signature.directory not in names:
        raise NoFix(f"{signature.name} takes no database, and the call names no {signature.directory}; {HAND_OVER}")
    old = call.args[names.index(signature.directory)]
    moved = cst.Call(cst.Name(relocator), [cst.Arg(old.value)])
    value = cst.IfExp(flag, moved, old.value) if flag else moved
    return names.index(signature.directory), bare(old).with_changes(value=value)


def _database_argument(
    document: Document, call: cst.Call, move: Move, name: cst.BaseExpression, flag: cst.BaseExpression | None
) -> tuple[int, cst.Arg]:
    """Where the argument goes, and the argument. With the flag off, the call gets just what it got before."""
    names = _names(call, move.signature)
    parameter = move.signature.database
    default = cst.SimpleString(document.string(DEFAULT_DATABASE))
    entry = cst.DictElement(cst.SimpleString(document.string(parameter)), name)

    def either(in_tests: cst.BaseExpression, otherwise: cst.BaseExpression) -> cst.BaseExpression:
        return cst.IfExp(flag, in_tests, otherwise) if flag else in_tests

    def spread(value: cst.BaseExpression) -> cst.Arg:
        brackets = {"lpar": [cst.LeftParen()], "rpar": [cst.RightParen()]} if flag else {}
        return cst.Arg(value.with_changes(**brackets), star="**")

    if parameter in names:
        old = call.args[names.index(parameter)]
        if move.spares_other_names and isinstance(old.value, (cst.Name, cst.Attribute, cst.Subscript)):
            is_default = cst.Comparison(old.value, [cst.ComparisonTarget(cst.Equal(), default)])
            flag = cst.BooleanOperation(flag, cst.And(), is_default) if flag else is_default
        return names.index(parameter), bare(old).with_changes(value=either(name, old.value))
    if "" in names:
        raise NoFix(f"the parameters of {move.signature.name} aren't known; list it under `constructors`")
    if names.count("**") > 1:
        raise NoFix("the call spreads several mappings, and any of them may hold the database")
    if "**" in names:
        options = call.args[names.index("**")].value
        is_plain = options.lpar or not isinstance(options, (cst.IfExp, cst.BooleanOperation))
        enclosed = options if is_plain else options.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
        return names.index("**"), spread(either(cst.Dict([cst.StarredDictElement(enclosed), entry]), options))
    if move.signature.has_plain_default or not flag:
        return len(names), keyword(parameter, either(name, default))
    return len(names), spread(either(cst.Dict([entry]), cst.Dict([])))
