"""Background work: the lanes, their JetStream streams, and the worker that holds leases."""
