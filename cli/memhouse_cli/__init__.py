"""The `memhouse` command line. `main.py` is the entry point, and `command_tree.py` the index."""
