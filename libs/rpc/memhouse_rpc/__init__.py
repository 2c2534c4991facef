"""What every gRPC service shares: callers, authentication, limits, errors and the server."""
