"""Tuning feature weights."""
