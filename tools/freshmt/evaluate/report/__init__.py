"""One HTML page about a project: its updates, its data and its last comparison."""
