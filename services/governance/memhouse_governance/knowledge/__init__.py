"""The model that the rest of governance shares: a statement, its states, and its stored rows."""
