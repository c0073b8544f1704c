"""`python -m crook.ops` is `crook`. Service files use it, because it needs no PATH."""

from crook.ops.cli import main

main()
