"""One function for each stage. It fills `job.out`, and returns facts about what it made."""
