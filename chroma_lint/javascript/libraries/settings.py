"""Reading options objects and configurations, any part of which may be absent."""

from __future__ import annotations

from dataclasses import dataclass

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.joins import join
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.values import MISSING, Arguments, Value, current, options, string
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import UNDEFINED, External, argument, is_nullish, is_undefined


@dataclass(frozen=True)
class Setting:
    js: JavaScript
    value: Value

    @staticmethod
    def given(js: JavaScript, arguments: Arguments, index: int) -> Setting:
        return Setting(js, argument(arguments, index))

    def __getitem__(self, name: str) -> Setting:
        js = self.js
        return Setting(js, js.it.each(self.value, lambda each: UNDEFINED if is_nullish(each) else js.get(each, name)))

    def __or__(self, other: Setting) -> Setting:
        return other if self.is_absent else self

    @property
    def is_absent(self) -> bool:
        return all(map(is_nullish, options(self.value)))

    @property
    def is_on(self) -> bool:
        return self.js.it.truth(self.value) is True

    @property
    def is_off(self) -> bool:
        return not self.is_absent and self.js.it.truth(self.value) is False

    @property
    def text(self) -> str | None:
        return next(iter(self.texts), None)

    @property
    def texts(self) -> list[str]:
        """Every known string that it, or an element of it, may be."""
        return [text for each in self.elements if (text := string(each.value)) is not None]

    @property
    def elements(self) -> list[Setting]:
        """Anything that an array may hold, or else the value itself."""
        held = (each for one in options(self.value) for each in (one.items.all() if isinstance(one, Seq) else (one,)))
        return [Setting(self.js, each) for value in held for each in options(value) if not is_nullish(each)]

    @property
    def entries(self) -> list[tuple[str, Setting]]:
        present = [each for each in options(self.value) if not is_nullish(each)]
        names = [name for name, _ in self.js.entries(join(present))] if present else []
        return [(name, self[name]) for name in names]

    @property
    def or_missing(self) -> Value:
        """The value as plain data, with MISSING for `undefined`."""

        def plain(value: Value) -> Value:
            if isinstance(value, External):
                return self.js.library.as_data(value)
            return MISSING if is_undefined(value) else value

        return lift(self.js.it, plain, current(self.value))
