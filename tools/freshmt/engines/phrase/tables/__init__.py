"""Phrase tables and reordering tables."""
