"""ForgeObserver: the pull request of each branch that is followed. The one place that polls."""
