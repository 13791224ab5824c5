"""The decoders: the embedded one, and Moses."""
