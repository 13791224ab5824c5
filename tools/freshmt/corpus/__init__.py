"""A project's pairs, and the ledger of what happened to each."""
