"""The observers that find out what would conflict, from what GitObserver has published."""
