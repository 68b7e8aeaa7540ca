import _model


class SimpleNamespace:
    def __init__(self, mapping=(), /, **attributes):
        self.__dict__.update(mapping, **attributes)

    def __eq__(self, other):
        return isinstance(other, SimpleNamespace) and dict(vars(self)) == dict(vars(other))


def MappingProxyType(mapping):
    return mapping


def MethodType(function, receiver):
    return _model.bind(function, receiver)


def new_class(name, bases=(), kwds=None, exec_body=None):
    namespace, keywords = {}, dict(kwds or {})
    if exec_body is not None:
        exec_body(namespace)
    return keywords.pop("metaclass", type)(name, tuple(bases), namespace, **keywords)
