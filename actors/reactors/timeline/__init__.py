"""What each agent has been doing."""
