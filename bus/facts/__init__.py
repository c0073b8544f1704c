"""The facts that travel on the bus: frozen values without timestamps, one file per subject."""
