"""`python -m memhouse_deploy` is the `memhouse` command."""

import sys

from memhouse_deploy.cli import main

sys.exit(main())
