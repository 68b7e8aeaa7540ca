"""The facts of one definition, from its syntax tree.

Scopes aren't told apart, so a local variable counts as a use of the file's variable of that name, and whatever is put
into a variable counts as let out.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from chroma_lint.engine.source import ANY_NAME, COMPUTED_COMMAND, OWN_OBJECT, Facts, Import, names
from chroma_lint.javascript.syntax import blocks, patterns
from chroma_lint.javascript.syntax.invented import private_key
from chroma_lint.javascript.syntax.parsing import TYPES, Source, bare, field, keywords, parts

MUTATORS = names("push pop shift unshift splice sort reverse fill copyWithin set add delete clear valueOf")
"""The methods with which the built-in containers change, or give themselves."""
_SEE_EVERY_NAME = names(
    "keys values entries assign getOwnPropertyNames getOwnPropertyDescriptors defineProperty defineProperties "
    "setPrototypeOf ownKeys"
)
_ONLY_LOOK = names(
    "if_statement while_statement do_statement unary_expression template_substitution switch_statement "
    "expression_statement update_expression"
)
_PASS_ON = names("parenthesized_expression await_expression as_expression non_null_expression")
_WITHOUT_CODE = frozenset({*TYPES, "comment", "type_annotation", "type_arguments", "type_parameters", "regex"})
_ASSIGNMENTS = frozenset({"assignment_expression", "augmented_assignment_expression"})
_RUN_LATER = names(
    "arrow_function function_expression generator_function function_declaration generator_function_declaration "
    "method_definition class_body"
)
_DECLARE_ONE = {"arrow_function": "parameter", "catch_clause": "parameter"}
_NAME_FUNCTIONS = names("function_declaration generator_function_declaration variable_declarator assignment_expression")
_FIELDS = names("field_definition public_field_definition")
_PROPERTIES = names("member_expression subscript_expression")
_OWN_OBJECT = names("this super")
_DEFINE = names("assign defineProperty defineProperties setPrototypeOf")
_LOCK = names("freeze seal preventExtensions")
_RUN_TEXT = names("eval Function runInContext runInNewContext runInThisContext compileFunction SourceTextModule")
_EXPORTS = names("exports module")
_NAME_OR_PATH = re.compile(r"[\w@~#./:-]{1,300}")
_LOOK, _ELEMENTS, _WHOLE = range(3)
_MOCK_MODULES = names("mock doMock unstable_mockModule")
_LOAD_PAST_MOCKS = _MOCK_MODULES | names(
    "requireActual importActual requireMock importMock createMockFromModule genMockFromModule unmock doUnmock dontMock "
    "deepUnmock unstable_unmockModule"
)
_OF_A_MOCK = re.compile(r"mock[A-Z]\w+|callsFake|returns\w*|resolves\w*|rejects|throws|resetBehavior")
TELLS_A_MOCK = "(tells a mock)"
"""Among the calls of code that may change what a mock does."""
PAST_MOCKS = "(past mocks)"
"""Stands for the member, where a module may be loaded although it is mocked."""


def facts_of(source: Source, nodes: list[Node], owner: str = "", *, is_constructor: bool = False) -> Facts:
    """`owner` is the name of the class that they lie in."""
    reader = _Reader(source, owner, is_constructor=is_constructor)
    reader.read(nodes)
    sets = (reader.variables, reader.attributes, reader.calls, reader.stores, reader.rebinds, *reader.let_out[:0:-1])
    variables, attributes, calls, stores, rebinds, exposes, opens = map(frozenset, sets)
    rebinds = rebinds - reader.declared | reader.assigned & _variables_of(source)
    if not reader.assigned - reader.declared <= _declared_by(source):
        rebinds |= {"globalThis"}
    return Facts(
        *(variables, attributes, calls, stores, rebinds, exposes, opens),
        frozenset(reader.strings),
        tuple(reader.imports),
        reader.computes_names,
        reader.computes_imports,
        reader.is_decorated,
        tests=reader.tests,
        assigns_below=frozenset(reader.assigns_below),
        dotted=frozenset(each for each in reader.dotted if each[0] != "."),
        rebinds_later=rebinds & reader.rebinds_later,
        replaces=frozenset(reader.replaces),
        alters=frozenset(reader.alters),
    )


@lru_cache(maxsize=1)
def _declared_by(source: Source) -> frozenset[str]:
    declarations = map(blocks.declaration_in, parts(source.root))
    return _EXPORTS.union(name for each in declarations for name in patterns.declared_names(source, each))


@lru_cache(maxsize=1)
def _made_by(source: Source) -> frozenset[str]:
    """The names of what the file makes itself: its functions, its classes and its exports."""
    declarations = [*map(blocks.declaration_in, parts(source.root))]
    made = [each for each in declarations if each.type in (*blocks.FUNCTIONS, *blocks.CLASSES)]
    variables = (part for each in declarations for part in parts(each) if part.type == "variable_declarator")
    made += filter(None, map(_name_of_function, variables))
    return _EXPORTS.union(name for each in made for name in patterns.declared_names(source, each))


@lru_cache(maxsize=1)
def _variables_of(source: Source) -> frozenset[str]:
    """Those at the top of the file that can be assigned. A local of the same name doesn't hide them everywhere."""
    declarations = map(blocks.declaration_in, parts(source.root))
    changing = (each for each in declarations if each.child_count and each.children[0].type in ("let", "var"))
    return frozenset(name for each in changing for name in patterns.declared_names(source, each))


class _Reader:
    def __init__(self, source: Source, owner: str, *, is_constructor: bool) -> None:
        self.source, self.owner, self.is_constructor = source, owner, is_constructor
        self.variables: set[str] = set()
        self.attributes: set[str] = set()
        self.calls: set[str] = set()
        self.stores: set[str] = set()
        self.rebinds: set[str] = set()
        self.rebinds_later: set[str] = set()
        self.assigns_below: set[str] = set()
        self.assigned: set[str] = set()
        self.alters: set[str] = set()
        self._function = range(0)
        """The bytes of the outermost function around the node that is being read, or of an earlier one."""
        self.declared: set[str] = set()
        self.let_out: tuple[set[str], ...] = (set(), set(), set())
        """By how much of the value gets out of sight."""
        self.strings: set[str] = set()
        self.imports: list[Import] = []
        self.computes_names = self.computes_imports = self.is_decorated = False
        self.dotted: set[str] = set()
        self.replaces: set[str] = set()
        self.tests = 0
        self._pending: list[tuple[Node, int]] = []

    def read(self, nodes: list[Node]) -> None:
        pending = self._pending = [(node, _LOOK) for node in nodes]
        while pending:
            node, use = pending.pop()
            kind = node.type
            if kind in ("identifier", "shorthand_property_identifier"):
                self.variables.add(name := self._text(node))
                self.let_out[use].add(name)
                if name in _EXPORTS and node.start_byte in self._function:
                    self._use_own_exports(use)
            elif kind == "member_expression":
                self._member(node, use)
            elif kind in ("call_expression", "new_expression"):
                self._call(node)
                self.strings.update([COMPUTED_COMMAND] if _may_start_node(self.source, node) else ())
            elif kind in ("string", "string_fragment"):
                text = patterns.key_name(self.source, node) or "" if kind == "string" else self._text(node)
                self.strings.update(_NAME_OR_PATH.findall(text) if _may_be_path(text) else ())
            elif kind in _OWN_OBJECT:
                self.let_out[use].add(OWN_OBJECT)
            elif kind == "type_annotation":
                self.variables.update(map(self._text, _injected_by(node) if self.source.has_decorators else ()))
            elif kind not in _WITHOUT_CODE:
                self._other(node, kind, use)

    def _use_own_exports(self, use: int) -> None:
        self.variables.add("module")
        self.let_out[max(use, _ELEMENTS)].add("module")

    def _other(self, node: Node, kind: str, use: int) -> None:
        inner = use if kind in _PASS_ON else _LOOK if kind in _ONLY_LOOK else _WHOLE
        if kind == "await_expression":
            self.calls.add("then")
            self.attributes.add("then")
        if kind in _DECLARE_ONE and (variable := node.child_by_field_name(_DECLARE_ONE[kind])) is not None:
            self.declared.update(patterns.declared_names(self.source, variable))
        if kind in _ASSIGNMENTS or kind == "update_expression":
            self._assign(node.child_by_field_name("left") or node.child_by_field_name("argument"))
        elif kind == "unary_expression" and node.children[0].type == "delete":
            self._assign(node.child_by_field_name("argument"))
        elif kind == "subscript_expression":
            spelt = self._key(node)
            self.attributes.update([spelt] if spelt else ())
            self.dotted.update([f"{self._chain(node.children[0])}.{spelt}"] if spelt else ())
            self.computes_names, inner = (
                self.computes_names or spelt is None,
                _ELEMENTS if spelt is None else min(use, _ELEMENTS),
            )
        elif kind in ("variable_declarator", "formal_parameters"):
            given = [node.child_by_field_name("name")] if kind == "variable_declarator" else node.named_children
            self.declared.update(name for each in given if each for name in patterns.declared_names(self.source, each))
        elif kind == "shorthand_property_identifier_pattern":
            self.attributes.add(name := self._text(node))
            self.let_out[_WHOLE].add(name)
            self._may_define(name)
        elif kind == "pair_pattern" and (key := node.child_by_field_name("key")):
            self.attributes.add(name := patterns.key_name(self.source, key) or "")
            self.let_out[_WHOLE].add(name)
        elif kind in ("spread_element", "rest_pattern", "for_in_statement"):
            self.computes_names = True
            if kind == "for_in_statement":
                self._loop_over(node)
        elif _runs_later(node) and node.start_byte not in self._function:
            self._function = range(*node.byte_range)
        elif kind == "decorator":
            self.is_decorated = True
        own_name = _name_of_function(node) if kind in _NAME_FUNCTIONS else None
        self._pending += [(child, _LOOK if child == own_name else inner) for child in node.named_children]

    def _loop_over(self, loop: Node) -> None:
        if loop.child_by_field_name("kind") is None:
            self._assign(field(loop, "left"))
        else:
            self.declared.update(patterns.declared_names(self.source, field(loop, "left")))

    def _member(self, node: Node, use: int) -> None:
        holder, name = self._parts(node)
        self.attributes.update((name, "filename") if holder.type == "meta_property" and name == "url" else (name,))
        self.let_out[use].add(name)
        self._may_define(name)
        # A function's prototype is only made when it is asked for.
        self._pending.append((holder, use if name == "prototype" else _LOOK))

    def _may_define(self, function: str) -> None:
        if function in _DEFINE:
            self.computes_names = True
            self.alters.add(ANY_NAME)

    def _call(self, node: Node) -> None:
        callee = bare(
            node.child_by_field_name("function") or node.child_by_field_name("constructor") or node.children[0]
        )
        given = node.child_by_field_name("arguments")
        if callee.type == "member_expression":
            holder, name = self._parts(callee)
            self.attributes.add(name)
            reflects = holder.type == "identifier" and self._text(holder) == "Reflect"
            self.computes_names = self.computes_names or name in _SEE_EVERY_NAME or reflects
            self.computes_imports = self.computes_imports or (name == "glob" and holder.type == "meta_property")
            self.calls.update([TELLS_A_MOCK] if _OF_A_MOCK.fullmatch(name) and self._chain(holder) != "assert" else ())
            is_let_out = name in MUTATORS or (name == "forEach" and _may_take_collection(given))
            self._pending.append((holder, _WHOLE if is_let_out else _ELEMENTS))
            if name in ("__defineGetter__", "__defineSetter__"):
                self.computes_names = True
                self._pending.append((holder, _WHOLE))
                self._define(name, [holder, *map(bare, parts(given))] if given else [])
            elif name in _LOCK and given and any(each.type == "identifier" for each in map(bare, parts(given)[:1])):
                self.alters.add("__proto__")  # Like a new prototype, it changes what later code does to the object.
            elif reflects or name in _DEFINE:
                self._define(name, [*map(bare, parts(given))] if given else [])
        else:
            name = self._text(callee) if callee.type in ("identifier", "import") else ""
            self._pending.append((callee, _LOOK))
            if callee.type == "subscript_expression" and self._key(callee) in MUTATORS:
                self._pending.append((callee.children[0], _WHOLE))
        self.calls.add(name)
        self.attributes.update(["prototype"] if node.type == "new_expression" else ())
        self.tests += callee.type == "identifier" and name in ("it", "test")
        self.computes_imports = self.computes_imports or name in _RUN_TEXT
        is_runners = name in _LOAD_PAST_MOCKS and self._chain(callee).partition(".")[0] in ("jest", "vi", "vitest")
        if (is_runners or name in ("require", "import")) and given is not None and parts(given):
            self._load(name, parts(given))
        elif given is not None:
            self._pending.append((given, _WHOLE))

    def _define(self, function: str, given: list[Node]) -> None:
        """For a call that sets properties of its first argument."""
        for target in given[:1]:
            if function == "setPrototypeOf" and target.type != "this":
                self.alters.add("__proto__")
            if target.type != "object" and self._is_of_others(target) and function not in ("get", "has", "ownKeys"):
                self.alters.update((ANY_NAME, *(name for each in given[1:] for name in self._keys_in(each))))
                self._rebind(target, [self._text(target)] if target.type == "identifier" else [])

    def _keys_in(self, node: Node) -> Iterator[str]:
        """A string, or the keys of an object."""
        members = parts(node) if node.type == "object" else []
        keys = [each.child_by_field_name("key") or each.child_by_field_name("name") or each for each in members]
        keys += [node] if node.type == "string" else []
        return filter(None, (patterns.key_name(self.source, key) for key in keys))

    def _load(self, loader: str, given: list[Node]) -> None:
        first = bare(given[0])
        if first.type == "call_expression" and first.children[0].type == "import" and loader in _LOAD_PAST_MOCKS:
            first = next(iter(parts(first.children[-1])), first)  # As in `vi.mock(import("./store"))`.
        spelt = patterns.key_name(self.source, first) if first.type == "string" else None
        self._pending += [(each, _WHOLE) for each in given[spelt is not None :]]
        if loader in _MOCK_MODULES and any(map(_takes_nothing, given[1:2])):
            self.replaces.update([spelt] if spelt else ())
        elif spelt is None:
            self.computes_imports = True
        else:
            self.imports.append(Import("", spelt, PAST_MOCKS if loader in _LOAD_PAST_MOCKS else None))

    def _assign(self, target: Node | None) -> None:
        target = target and bare(target)
        if target is None:
            return
        if target.type not in _PROPERTIES:
            for inner in _properties_in(target):
                self._assign(inner)
            assigned = list(patterns.declared_names(self.source, target))
            self._rebind(target, assigned)
            self.assigned.update(assigned)
            self.stores.update(assigned)
            return
        holder = bare(target.children[0])
        name = self._parts(target)[1] if target.type == "member_expression" else self._key(target) or ANY_NAME
        if holder.type in _OWN_OBJECT and self.is_constructor and not _is_in_a_closure(target):
            return
        self.stores.add(name)
        self.alters.update([name] if self._is_of_others(holder) else ())
        if holder.type in _OWN_OBJECT:
            self.stores.add(OWN_OBJECT)
            return
        owner = self._chain(holder).removesuffix(".prototype")
        is_rebound = holder.type == "identifier" or (owner.isidentifier() and owner not in _declared_by(self.source))
        self._rebind(target, [owner] if is_rebound else [])
        self.assigns_below.update([] if is_rebound else [owner.partition(".")[0]])
        self._pending.append((holder, _WHOLE))

    def _is_of_others(self, holder: Node) -> bool:
        """Whether other code may have the object already, unlike what a file sets up as it loads."""
        return holder.start_byte in self._function or self._chain(holder).partition(".")[0] not in _made_by(self.source)

    def _key(self, subscript: Node) -> str | None:
        key = subscript.child_by_field_name("index")
        return patterns.key_name(self.source, key) if key and key.type in ("string", "number") else None

    def _rebind(self, target: Node, variables: list[str]) -> None:
        self.rebinds.update(variables)
        self.rebinds_later.update(variables if target.start_byte in self._function else ())

    def _parts(self, member: Node) -> tuple[Node, str]:
        name = self._text(member.children[-1])
        self.dotted.add(self._chain(member))
        return member.children[0], private_key(self._declarer(member, name), name) if name.startswith("#") else name

    def _declarer(self, use: Node, private_name: str) -> str:
        """The name of the class that declares it."""
        around = use.parent
        while around is not None:
            members = parts(around) if around.type == "class_body" and around.parent else []
            keys = (each.child_by_field_name("name") or each.child_by_field_name("property") for each in members)
            if around.parent and any(key and self.source.text(key) == private_name for key in keys):
                name = around.parent.child_by_field_name("name")
                return self.source.text(name) if name else patterns.ANONYMOUS
            around = around.parent
        return self.owner

    def _chain(self, node: Node) -> str:
        node = bare(node)
        if node.type == "await_expression":
            return self._chain(parts(node)[-1])
        if node.type == "member_expression":
            return f"{self._chain(node.children[0])}.{self._text(node.children[-1])}"
        return self._text(node) if node.type == "identifier" else ""

    def _text(self, node: Node) -> str:
        return sys.intern(self.source.text(node))


def _injected_by(annotation: Node) -> list[Node]:
    """In a decorated class, a container may build the class that a parameter or a field has for its type."""
    around: Node | None = annotation
    while around is not None and around.type not in ("class_body", "statement_block"):
        around = around.parent
    cls = around.parent if around is not None and around.type == "class_body" else None
    owners = [each for each in (cls, cls and cls.parent) if each is not None]
    is_decorated = any(part.type == "decorator" for owner in owners for part in owner.named_children)
    return [each for each in annotation.named_children if each.type == "type_identifier"] if is_decorated else []


def _runs_later(node: Node) -> bool:
    return node.type in _RUN_LATER or (node.type in _FIELDS and "static" not in keywords(node))


def _name_of_function(node: Node) -> Node | None:
    """To give a function its name lets nothing out."""
    value = node.child_by_field_name("value") or node.child_by_field_name("right") or node
    return node.child_by_field_name("name") or node.children[0] if bare(value).type in _RUN_LATER else None


def _is_in_a_closure(node: Node) -> bool:
    while node.parent is not None and node.type not in _RUN_LATER:
        node = node.parent
    return node.type != "method_definition"


def _properties_in(pattern: Node) -> Iterator[Node]:
    """Those that a pattern assigns."""
    for part in map(bare, parts(pattern)) if pattern.type.endswith("_pattern") else ():
        yield from [part] if part.type in _PROPERTIES else _properties_in(part)


def _may_start_node(source: Source, call: Node) -> bool:
    """With a script whose name is computed."""
    given = call.child_by_field_name("arguments")
    first = given.named_child(0) if given is not None and given.named_child_count else None
    if given is None or first is None or not source.data.startswith(b"node", first.start_byte + 1):
        return False
    if first.type != "string":
        return first.type in ("template_string", "binary_expression")
    rest = parts(given)[1:2] if source.text(first)[1:-1] == "node" else []
    return any(each.type != "array" or any(word.type != "string" for word in parts(each)[:1]) for each in rest)


def _may_be_path(text: str) -> bool:
    return "." in text or "/" in text[1:] or text.startswith(("@", "~", "#"))


def _may_take_collection(arguments: Node | None) -> bool:
    """A callback gets it as its third argument."""
    callback = bare(parts(arguments)[0]) if arguments is not None and parts(arguments) else None
    if callback is None or callback.type not in _RUN_LATER:
        return callback is not None
    given = callback.child_by_field_name("parameters")
    return given is not None and (len(parts(given)) > 2 or any(each.type == "rest_pattern" for each in parts(given)))


def _takes_nothing(factory: Node) -> bool:
    """Vitest hands a factory the means to load the real module."""
    parameters = bare(factory).child_by_field_name("parameters")
    is_arrow = bare(factory).type == "arrow_function"
    return parameters is not None and not parts(parameters) and (is_arrow or b"arguments" not in (factory.text or b""))
