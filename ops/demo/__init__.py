"""The tour: `crook demo`."""
