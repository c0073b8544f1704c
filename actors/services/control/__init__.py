"""Commands. Each is checked against Herdr when it runs, and is never retried on its own."""
