"""Search, over tokenised text."""
