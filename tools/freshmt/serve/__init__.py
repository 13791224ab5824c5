"""`freshmt serve`: one address, whichever release is behind it."""
