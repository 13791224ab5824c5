"""The user's text, and the ledger of what was done with it."""
