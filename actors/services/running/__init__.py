"""Running commands for the user, and what goes with that: a project's commands, and output."""
