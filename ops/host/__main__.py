"""`python -m crook.ops.host` is `crook host`."""

import sys

from crook.ops.cli import main

main(["host", *sys.argv[1:]])
