"""One blueprint for each resource. None imports another."""
