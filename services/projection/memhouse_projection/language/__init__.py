"""What the indexes make of a text: its terms, its language and its names."""
