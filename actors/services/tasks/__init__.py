"""New tasks: a work tree, its ignored files, its set-up command, and an agent with a prompt."""
