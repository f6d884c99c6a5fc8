"""Each command is a thin call into the server, the workers or the graph."""
