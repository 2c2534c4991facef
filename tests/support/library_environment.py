"""A pytest plugin, loaded first: libraries get the settings that the `memhouse` command gives them.

Otherwise NumPy starts a thread for each core in every worker, and they spin while they wait.
"""

from memhouse_cli.main import configure_process

configure_process()
