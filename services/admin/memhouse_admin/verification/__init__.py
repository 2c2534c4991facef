"""Read-only integrity checks of an Account's audit chain, stored content and stored names."""
