class SimpleNamespace:
    def __init__(self, mapping=(), /, **attributes):
        self.__dict__.update(mapping, **attributes)

    def __eq__(self, other):
        return isinstance(other, SimpleNamespace) and dict(vars(self)) == dict(vars(other))


def MappingProxyType(mapping):
    return mapping


def MethodType(function, receiver):
    def method(*arguments, **keywords):
        return function(receiver, *arguments, **keywords)

    return method
