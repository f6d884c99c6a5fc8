"""Who asks: the HTTP API and the model in memory."""
