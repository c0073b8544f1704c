"""Reading pull requests from a forge, through the user's own `gh`."""
