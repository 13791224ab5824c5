"""Keeps a machine-translation system current with its post-edits."""
