"""`python -m chroma_lint`."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the working directory first, where a project's own yaml.py would be run in place of the library.
    if sys.path[0] == os.getcwd():
        del sys.path[0]

    from chroma_lint.cli import main

    sys.exit(main())
