"""What the console, the API and the command line say about the graph and the model."""
