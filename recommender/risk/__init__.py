"""How much an app could do with its permissions, and how far that exceeds its purpose."""
