"""Runs an update from plan to release."""
