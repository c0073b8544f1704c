"""From facts to rows of chips."""
