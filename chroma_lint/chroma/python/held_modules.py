"""Where code may take a constructor from a library's module that it has as a value, as in `load().HttpClient()`.

Names don't show which module that is, so these sites are listed only where a run builds a client or leaves them open.
"""

from __future__ import annotations

from functools import cache, cached_property

from chroma_lint.chroma.python.references import TAKE_A_NAME, Ancestors, is_only_patched
from chroma_lint.chroma.python.symbols import IMPORTERS, Symbols, head_of, last_name
from chroma_lint.engine import ir
from chroma_lint.engine.scan import HOLE, Scan
from chroma_lint.engine.source import Definition
from chroma_lint.proof.sites import Site
from chroma_lint.results import Place

DISTINCTIVE = ("PersistentClient", "EphemeralClient", "HttpClient", "AsyncHttpClient", "CloudClient")
_ANY_CONSTRUCTOR = "chromadb.Client"
_HANDED_ON = "chromadb.*"
_SHORTEST_START = 4
_LOOK_AT_A_MODULE = ("dir", "isinstance", "multiple", "print", "reload", "create_autospec", "Mock", "MagicMock")


def _is_a_name_to_set(ancestors: Ancestors) -> bool:
    *_, call, _ = (None, None, *ancestors)
    return isinstance(call, ir.Call) and last_name(call.callee) in ("setattr", "object")


def _may_hold(scan: Scan, module: str) -> bool:
    return module in scan.texts or scan.dotted.has_any((f"{module}.*", f"{module}.__dict__"))


class HeldModules:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols, self._codebase = symbols, symbols.codebase
        self._names_of_module = cache(self._find_names_of_module)
        self.behind_the_module: set[Site] = set()
        """The sites that any code which has the module may get to."""

    def words_in(self, path: str) -> set[str]:
        """Besides the names of constructors, those of the definitions that `site_at` has to see."""
        scan = self._codebase.scan(path)
        has_module = scan.dotted.holds(_HANDED_ON) or "chromadb" in scan.texts or scan.names.holds("_chroma")
        has_module = has_module or any(f"{name}.*" in scan.dotted for name in self._a_constructor_of)
        has_module = has_module or bool(self.wrappers_loaded_by_name(path))
        looks_up = "getattr" in scan.calls and (has_module or scan.calls.has_any(self._giving_the_module))
        return self._names_of_module(path) | ({"getattr"} if looks_up else set())

    def site_at(self, path: str, node: ir.Node, ancestors: Ancestors) -> Site | None:
        if isinstance(node, ir.Call) and self._picks_by_computed_name(path, node):
            givers = () if self._names_of_module(path) else self._places_with("chromadb")
            return Site(Place(path, node.line, node.column), _ANY_CONSTRUCTOR, False, "getattr", givers)
        if isinstance(node, ir.Call) and (picked := self._wrapper_picked_by(path, node)):
            return Site(Place(path, node.line, node.column), picked, False, "getattr")
        if isinstance(node, ir.Call) and self._hands_module_on(path, node):
            site = Site(Place(path, node.line, node.column), _ANY_CONSTRUCTOR, False, last_name(node.callee))
        elif (constructor := self._taken_by(path, node, ancestors)) is not None:
            call = next((each for each in ancestors[-1:] if isinstance(each, ir.Call) and each.callee is node), None)
            place = Place(path, call.line, call.column) if call else Place(path, node.line, 0)
            site = Site(place, constructor, False, last_name(node), self._places_with(constructor.partition(".")[0]))
        else:
            return None
        self.behind_the_module.add(site)
        return site

    def is_taken(self, member: str) -> bool:
        """Whether any code may ask a class or an object of the project's for it."""
        for path in self._codebase.sources("python"):
            scan = self._codebase.scan(path)
            is_spelt = member in scan.members or member in scan.texts or scan.dotted.holds(f".{member}")
            for node, ancestors in self._symbols.nodes(path, {member}) if is_spelt else ():
                if isinstance(node, ir.Constant) and node.value == member and not _is_a_name_to_set(ancestors):
                    return True
                is_assigned = any(isinstance(each, ir.Assign) and each.target is node for each in ancestors[-1:])
                holder = node.target if isinstance(node, ir.Attribute) and node.name == member else None
                if holder is not None and not is_assigned and self._is_a_value(path, holder):
                    return True
        return False

    def _picks_by_computed_name(self, path: str, call: ir.Call) -> bool:
        if last_name(call.callee) != "getattr" or len(call.arguments) < 2:
            return False
        owner, name = call.arguments[0].value, call.arguments[1].value
        if isinstance(name, ir.Constant):
            return False
        may_be_module = isinstance(owner, (ir.Index, ir.Call)) and bool(self._names_of_module(path))
        is_given = isinstance(owner, ir.Call) and last_name(owner.callee) in self._giving_the_module
        return may_be_module or is_given or "chromadb" in self._symbols.of(path, owner)

    def _wrapper_picked_by(self, path: str, call: ir.Call) -> str | None:
        """For `getattr(vectorstores, kind)`."""
        owner, name, *_ = (*(each.value for each in call.arguments), None, None)
        if last_name(call.callee) != "getattr" or owner is None or name is None or isinstance(name, ir.Constant):
            return None
        modules = self._symbols.of(path, owner) or self.wrappers_loaded_by_name(path)
        is_imported = isinstance(owner, ir.Call) and last_name(owner.callee) in IMPORTERS
        if is_imported and not modules and "chromadb" in self._codebase.scan(path).texts:
            return _ANY_CONSTRUCTOR
        return min(filter(None, map(self._a_constructor_of.get, modules)), default=None)

    def wrappers_loaded_by_name(self, path: str) -> list[str]:
        """The modules that fit a string of a file which imports by computed names, as `f"langchain_{kind}"` does."""
        scan = self._codebase.scan(path)
        if not scan.loads_by_computed_name:
            return []
        starts = {text.partition(HOLE)[0] for text in scan.texts if text[:1].isalpha() and text.endswith(HOLE)}
        starts = {start for start in starts if start.endswith((".", "_")) and len(start) > _SHORTEST_START}
        modules = (name for name in self._a_constructor_of if "chromadb" not in name)
        return [name for name in modules if name in scan.texts or name.startswith(tuple(starts))]

    @cached_property
    def _a_constructor_of(self) -> dict[str, str]:
        """By module."""
        plain = (name for name in sorted(self._symbols.constructors) if name.endswith(f".{head_of(name)}"))
        return {name.rpartition(".")[0]: name for name in plain}

    def _is_named_beside_its_module(self, path: str, name: object) -> bool:
        """As in `("langchain_chroma", "Chroma")`."""
        modules = (each for each in self._a_constructor_of if f"{each}.{name}" in self._symbols.constructors)
        return name in self._by_last_name and any(_may_hold(self._codebase.scan(path), each) for each in modules)

    def _hands_module_on(self, path: str, call: ir.Call) -> bool:
        """To code that may pick a member by any name. A patch is given the name."""
        given, callee = [each.value for each in call.arguments], last_name(call.callee)
        variables = {each.name for each in given if isinstance(each, ir.Name)}
        has_name = callee in TAKE_A_NAME and any(isinstance(each, ir.Constant) for each in given[1:2])
        return not has_name and callee not in _LOOK_AT_A_MODULE and bool(variables & self._names_of_module(path))

    def _taken_by(self, path: str, node: ir.Node, ancestors: Ancestors) -> str | None:
        """The constructor that an attribute, a call of `getattr` or a name in a string may stand for."""
        parent = ancestors[-1] if ancestors else None
        if isinstance(node, ir.Constant) and (
            node.value in DISTINCTIVE or self._is_named_beside_its_module(path, node.value)
        ):
            is_inert = isinstance(parent, ir.Operation) or is_only_patched(self._codebase.scan(path), ancestors)
            return None if is_inert else self._by_last_name.get(str(node.value))
        if isinstance(node, ir.Attribute):
            holder, name = node.target, node.name
        elif isinstance(node, ir.Call) and last_name(node.callee) == "getattr" and node.arguments[1:]:
            holder, name = node.arguments[0].value, str(getattr(node.arguments[1].value, "value", ""))
        else:
            return None
        # As in `fake.Client.return_value`, or `fake.Client = make`.
        is_target = isinstance(parent, (ir.Attribute, ir.Assign)) and parent.target is node
        method = f"{self._by_last_name.get(name)}.{last_name(parent or node)}"
        is_only_set_up = is_target and method not in self._symbols.constructors
        if name not in self._by_last_name or is_only_set_up or self._symbols.of(path, node):
            return None
        return self._by_last_name[name] if self._is_a_value(path, holder) else None

    def _is_a_value(self, path: str, holder: ir.Node) -> bool:
        """Unlike a module that the file imports, or a part of another library."""
        root = holder
        while isinstance(root, ir.Attribute):
            root = root.target
        values = self._symbols.bindings(path).get(last_name(root) or "", ())
        imports = [each for each in values if isinstance(each, ir.Import)]
        is_own = (each.module[0] == "." or self._symbols.loads.imported(each.module, path) for each in imports)
        return not imports or (any(is_own) and (root is not holder or any(each.member for each in imports)))

    def _find_names_of_module(self, path: str) -> set[str]:
        """Those by which a file hands chromadb on."""
        unit = self._codebase.unit(path) if _HANDED_ON in self._codebase.scan(path).dotted else None
        imports = (each for definition in (unit.outline if unit else ()) for each in definition.facts.imports)
        return {each.bound for each in imports if (each.module, each.member) == ("chromadb", None) and each.bound}

    @cached_property
    def _by_last_name(self) -> dict[str, str]:
        """The constructors of the libraries whose modules are held, each under its shortest name."""
        plain = (name for name in self._symbols.constructors if name.endswith(f".{head_of(name)}"))
        found = sorted((name for name in plain if name.partition(".")[0] in self._holders), key=len, reverse=True)
        return {head_of(name): name for name in found}

    def _places_with(self, library: str) -> tuple[Place, ...]:
        """They count as ways to the site, so that no call which gives the module is skipped."""
        return tuple(dict.fromkeys(Place(path, each.last_line) for path, each in self._holders.get(library, ())))

    @cached_property
    def _giving_the_module(self) -> set[str]:
        """The names of the functions that may give chromadb."""
        return {each.defines[0] for _, each in self._holders.get("chromadb", ()) if each.kind in ("function", "method")}

    @cached_property
    def _holders(self) -> dict[str, list[tuple[str, Definition]]]:
        """By library: the definitions that may have one of its modules as a value."""
        symbols, found = self._symbols, dict[str, list[tuple[str, Definition]]]()
        modules = [name for name in symbols.on_the_way if name.islower() and name not in symbols.constructors]
        for path in (
            each for each in self._codebase.sources("python") if self._codebase.spells_any(each, symbols.roots)
        ):
            scan = self._codebase.scan(path)
            held = {name.partition(".")[0] for name in modules if _may_hold(scan, name)}
            outline = unit.outline if held and (unit := self._codebase.unit(path)) else ()
            for library in sorted(held):
                imports = (each for definition in outline for each in definition.facts.imports)
                words = {library, *(each.bound for each in imports if each.module.partition(".")[0] == library)}
                holders = (each for each in outline if each.kind != "import" and words & each.mentions)
                found.setdefault(library, []).extend((path, each) for each in holders)
        return found
