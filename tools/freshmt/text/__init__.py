"""Sentences, tokens, tags and case: what is done to text, whatever the engine."""
