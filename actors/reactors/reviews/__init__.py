"""Design mode: comments on a running page or a diff, sent to the agent that owns it."""
