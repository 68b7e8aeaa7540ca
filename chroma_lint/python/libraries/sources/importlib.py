from importlib.util import module_from_spec


def _serve(finder, name):
    """The module that a `meta_path` finder supplies, or None."""
    if hasattr(finder, "find_spec"):
        spec = finder.find_spec(name, None, None)
        if spec is None:
            return None
        module = module_from_spec(spec)
        if hasattr(spec.loader, "exec_module"):
            spec.loader.exec_module(module)
            return module
        return module if spec.loader is None else spec.loader.load_module(name)
    loader = finder.find_module(name, None) if hasattr(finder, "find_module") else None
    return None if loader is None else loader.load_module(name)
