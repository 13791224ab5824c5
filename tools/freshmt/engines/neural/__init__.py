"""The neural engine."""
