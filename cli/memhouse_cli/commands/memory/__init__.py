"""Commands that store messages and documents, and read what is known from them."""
