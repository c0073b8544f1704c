"""What runs in each pane, according to the operating system."""
