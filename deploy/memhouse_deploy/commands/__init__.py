"""What each command does. `memhouse_deploy.cli` parses its arguments."""
