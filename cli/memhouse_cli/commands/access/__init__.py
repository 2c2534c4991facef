"""Commands that say who may call and what they may read: sign-ins, keys, Peers and scopes."""
