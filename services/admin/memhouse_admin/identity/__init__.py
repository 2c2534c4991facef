"""Who may call the service: Accounts, API keys, people who sign in, and their grants."""
