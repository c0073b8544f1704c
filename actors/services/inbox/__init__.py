"""The inbox: a summary of each pane, and what is unread."""
