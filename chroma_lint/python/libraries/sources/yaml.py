import _model


class YAMLError(Exception):
    pass


def load(stream, Loader=None):
    is_file = _model.is_known(stream) and hasattr(stream, "read")
    return _model.parse("yaml", stream.read() if is_file else stream, YAMLError)


safe_load = full_load = unsafe_load = load


def dump(data, stream=None, *arguments, **options):
    text = _model.serialise(data)
    return text if stream is None else stream.write(text)


safe_dump = dump
