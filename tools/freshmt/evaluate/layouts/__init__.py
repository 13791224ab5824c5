"""Replays the history of a project under each layout, and recommends one."""
