"""Git: reading repos without ever changing them, and noticing when they change."""
