"""What curators do: the queue, their decisions, and the gate rules."""
