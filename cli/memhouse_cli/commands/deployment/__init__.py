"""Commands that start, prepare and check a deployment.

They import the servers' code only when they run, so that their help and completion stay quick.
"""
