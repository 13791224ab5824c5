"""A first run on real human translations, fetched when needed."""
