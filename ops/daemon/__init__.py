"""`crook serve`: its settings, its state folder, and the wiring of its parts."""
