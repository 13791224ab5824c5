"""Finding and running the user's own Moses, MGIZA and KenLM."""
