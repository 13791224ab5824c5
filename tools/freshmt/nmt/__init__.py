"""The neural track: a Hugging Face encoder-decoder that learns from post-edits."""
