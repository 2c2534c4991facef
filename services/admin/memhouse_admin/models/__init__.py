"""An Account's model settings, token usage and budget."""
