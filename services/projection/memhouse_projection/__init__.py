"""The projection service: rebuildable indexes, and search over them."""
