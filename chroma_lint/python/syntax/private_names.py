"""Inside a class, `__name` stands for `_Class__name`. Objects hold the latter."""

from __future__ import annotations

from collections.abc import Collection

from chroma_lint.engine.source import Facts


def with_mangled(facts: Facts, classes: Collection[str]) -> Facts:
    """Each private name also as any of these classes would spell it."""
    private = {name for name in facts.attributes | facts.variables if name[:2] == "__" and name[-2:] != "__"}
    if not private or not classes:
        return facts

    def both(names: frozenset[str]) -> frozenset[str]:
        return names.union(f"_{cls.lstrip('_')}{name}" for name in names & private for cls in classes)

    return facts._replace(
        variables=both(facts.variables),
        attributes=both(facts.attributes),
        stores=both(facts.stores),
        rebinds=both(facts.rebinds),
        of_its_class=both(facts.of_its_class),
        exposes=both(facts.exposes),
        opens=both(facts.opens),
        fills=both(facts.fills),
        alters=both(facts.alters),
        called_on=both(facts.called_on),
        own_attributes=facts.own_attributes and both(facts.own_attributes),
        parameters=tuple(
            each._replace(attributes=each.attributes and both(each.attributes)) for each in facts.parameters
        ),
    )
