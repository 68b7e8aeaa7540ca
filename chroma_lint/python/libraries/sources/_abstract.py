"""What a class gets by deriving from the classes of `collections.abc`."""


class Iterator:
    def __iter__(self):
        return self


class Sequence:
    def __contains__(self, value):
        return value in list(self)

    def __reversed__(self):
        return reversed(list(self))

    def index(self, value):
        return list(self).index(value)

    def count(self, value):
        return len([each for each in self if each == value])


class MutableSequence(Sequence):
    def append(self, value):
        self.insert(len(self), value)

    def extend(self, values):
        for value in list(values):
            self.append(value)

    def pop(self, index=-1):
        value = self[index]
        del self[index]
        return value

    def remove(self, value):
        del self[self.index(value)]

    def clear(self):
        for _ in list(self):
            self.pop()

    def __iadd__(self, values):
        self.extend(values)
        return self


class Set:
    @classmethod
    def _from_iterable(cls, values):
        return cls(values)

    def __le__(self, other):
        return len(self) <= len(other) and all(each in other for each in self)

    def __ge__(self, other):
        return len(self) >= len(other) and all(each in self for each in other)

    def __lt__(self, other):
        return len(self) < len(other) and self <= other

    def __gt__(self, other):
        return len(self) > len(other) and self >= other

    def __eq__(self, other):
        return isinstance(other, (Set, set, frozenset)) and len(self) == len(other) and self <= other

    def __and__(self, other):
        return self._from_iterable([each for each in other if each in self])

    def __or__(self, other):
        return self._from_iterable([*self, *other])

    def __sub__(self, other):
        return self._from_iterable([each for each in self if each not in other])

    def __rsub__(self, other):
        return self._from_iterable([each for each in other if each not in self])

    def __xor__(self, other):
        return (self - other) | self.__rsub__(other)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def isdisjoint(self, other):
        return not any(each in self for each in other)


class MutableSet(Set):
    def remove(self, value):
        if value not in self:
            raise KeyError(value)
        self.discard(value)

    def pop(self):
        for value in self:
            self.discard(value)
            return value
        raise KeyError

    def clear(self):
        self -= list(self)

    def __ior__(self, other):
        for value in other:
            self.add(value)
        return self

    def __isub__(self, other):
        for value in list(other):
            self.discard(value)
        return self

    def __iand__(self, other):
        return self.__isub__(self - other)
