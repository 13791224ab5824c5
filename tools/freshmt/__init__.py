"""Keeps a machine-translation system current with its post-edits."""

__version__ = "0.1.0"
