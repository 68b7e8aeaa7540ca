import _model


class _Hash:
    def __init__(self, name, data="", **options):
        self.name = name
        self._data = options.get("string", data)

    def update(self, data):
        self._data = self._data + data

    def copy(self):
        return _Hash(self.name, self._data)

    def hexdigest(self):
        return _model.never_empty(_model.digest(self.name, self._data))

    def digest(self):
        return _model.never_empty(_model.derived(self._data))


new = _Hash


def _algorithm(name):
    return lambda *data, **options: _Hash(name, *data, **options)


md5, sha1, sha224, sha256, sha384, sha512 = map(_algorithm, ("md5", "sha1", "sha224", "sha256", "sha384", "sha512"))
