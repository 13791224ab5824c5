"""Reading the files that translators' tools write."""
