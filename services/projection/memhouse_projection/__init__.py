"""The projection service: rebuildable indexes, and the search and context reads that use them."""
