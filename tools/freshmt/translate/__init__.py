"""The one pipeline above the engines."""
