"""Commands that move data in bulk: an Account's archive, and chat history from other tools."""
