"""The outside world: Herdr, git, the operating system and the database. No bus here."""
