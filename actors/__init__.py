"""The actors: each observes one subject and publishes facts about it."""
