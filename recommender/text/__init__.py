"""What apps' texts mean, as vectors."""
