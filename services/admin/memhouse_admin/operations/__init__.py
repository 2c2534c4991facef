"""Background work: its admin RPCs, the hourly schedule, the reconciler and the backlog metrics."""
