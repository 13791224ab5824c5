"""Translation metrics and significance."""
