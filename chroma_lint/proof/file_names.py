"""The names that a file binds, each with the definitions and imports behind it."""

from __future__ import annotations

from collections.abc import Sequence

from chroma_lint.engine.source import Definition, Import


class File:
    def __init__(self, definitions: Sequence[Definition]) -> None:
        self.definitions = definitions
        self.bound: dict[str, list[int]] = {}
        """The definitions that bind each variable, or store into it."""
        self.imports: dict[str, list[Import]] = {}
        self.members: dict[str, list[int]] = {}
        """By class."""
        self.functions: dict[str, list[int]] = {}
        """With the methods, by name."""
        self.filling = [position for position, each in enumerate(definitions) if each.facts.sees_own_module]
        """The definitions that may assign any variable."""
        self.rebound = {name for each in definitions for name in each.facts.rebinds & each.facts.stores}
        """The variables that a function may assign, whether or not a statement does."""
        for position, definition in enumerate(definitions):
            if definition.kind in ("function", "method"):
                self.functions.setdefault(definition.defines[0], []).append(position)
                for each in definition.facts.imports:
                    if each.bound in definition.facts.rebinds:
                        self.imports.setdefault(each.bound, []).append(each)
            if definition.owner is not None:
                self.members.setdefault(definition.owner, []).append(position)
            elif definition.kind in ("function", "class"):
                # `@app.get` puts the function into `app`.
                for name in (
                    each for each in definition.defines if each == definition.defines[0] or each not in self.imports
                ):
                    self.bound.setdefault(name, []).append(position)
            else:
                for each in definition.facts.imports:
                    self.imports.setdefault(each.bound, []).append(each)
                for name in definition.defines if definition.kind == "statement" else ():
                    # `pytest.main()` down there puts nothing into `pytest` that the file's functions could find.
                    if not (definition.is_main_block and name in self.imports):
                        self.bound.setdefault(name, []).append(position)

    def declares(self, name: str) -> bool:
        """Whether an import, a function or a class binds it. A statement may only store into it."""
        return name in self.imports or bool(self._declaring(name))

    def is_run_on_import(self, position: int) -> bool:
        definition = self.definitions[position]
        return definition.kind == "statement" and definition.owner is None and not definition.is_main_block

    def is_class(self, name: str) -> bool:
        return any(each.kind == "class" for each in self._declaring(name))

    def _declaring(self, name: str) -> list[Definition]:
        binding = (self.definitions[position] for position in self.bound.get(name, ()))
        return [each for each in binding if each.kind != "statement" and each.defines[0] == name]

    def has_own_variable(self, name: str) -> bool:
        return not self.declares(name) and any(
            self.definitions[each].kind == "statement" for each in self.bound.get(name, ())
        )
