import sys


def addsitedir(directory, known_paths=None):
    sys.path.append(str(directory))
