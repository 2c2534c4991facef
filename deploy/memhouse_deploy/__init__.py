"""Deploys memhouse: the settings, the wiring of services into a process, the embedded stack."""
