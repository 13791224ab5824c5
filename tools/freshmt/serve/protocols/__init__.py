"""One module for each protocol. `routes` gives its part of the app."""
