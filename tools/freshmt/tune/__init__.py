"""Finds the feature weights."""
