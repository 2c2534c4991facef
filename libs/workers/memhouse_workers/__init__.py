"""Runs background jobs: delivery through NATS JetStream, workers, retries and their telemetry."""
