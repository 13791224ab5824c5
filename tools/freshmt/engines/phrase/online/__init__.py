"""Learning from each post-edit at once, between releases."""
