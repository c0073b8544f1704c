"""Small helpers and shared errors, which know nothing of panes or the bus."""
