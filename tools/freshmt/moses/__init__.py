"""Finds and runs the user's own Moses and MGIZA."""
