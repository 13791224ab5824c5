"""How much editing the drafts needed."""
