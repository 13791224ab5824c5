"""Releases: what they hold, which is live, and translating with them."""
