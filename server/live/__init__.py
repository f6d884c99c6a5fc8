"""What a serving process holds in memory, and how it keeps up with the graph."""
