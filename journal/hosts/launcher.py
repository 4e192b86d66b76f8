"""Runs `journal` by this file's path. Setup registers it when the package is used from a clone, not installed."""

import os
import sys

if __name__ == "__main__":
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))

    from journal.__main__ import main

    sys.exit(main())
