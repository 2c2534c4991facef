"""Connectors, which submit the files of an outside source as versions."""
