"""A module for each job. Its `run` reads the graph, learns, writes back, and says what it did."""
