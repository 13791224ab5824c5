"""Raw text to model tokens, and back."""
