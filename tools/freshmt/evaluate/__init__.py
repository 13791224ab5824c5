"""Scores, streams, the comparison of layouts, and the report."""
