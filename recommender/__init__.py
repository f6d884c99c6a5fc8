"""What is learned: arrays and frames in, models out."""
