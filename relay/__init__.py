"""One streaming proxy for each previewed server. docs/previews.md has the rules and the reasons."""
