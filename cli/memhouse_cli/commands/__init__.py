"""The commands, in one package for each section of `memhouse --help`."""
