#!/usr/bin/env python
"""Django's own commands; the same as `teamlore manage`."""

import sys

from portal.cli import main

if __name__ == "__main__":
    main(["manage", *sys.argv[1:]])
