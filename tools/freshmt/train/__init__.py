"""Phrase tables, reordering tables and language models."""
