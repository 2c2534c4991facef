"""Erasure, from its preview to its receipt, and the export of one person."""
