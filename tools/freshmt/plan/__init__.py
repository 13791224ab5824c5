"""Decides what to build, without touching a file."""
