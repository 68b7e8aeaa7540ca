class MetaPathFinder:
    pass


class Loader:
    def create_module(self, spec):
        return None
