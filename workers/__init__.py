"""When it is learned: jobs, their queue and the snapshots they publish."""
