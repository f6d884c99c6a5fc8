"""Who has what and goes where, as matrices, and how much each person cares for each category."""
