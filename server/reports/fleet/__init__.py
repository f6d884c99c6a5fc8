"""The fleet report: who has dangerous apps, what has changed, and what they could use instead."""
