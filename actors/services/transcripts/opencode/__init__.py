"""opencode's SQLite store, in which versions 1 and 2 have tables of their own."""
