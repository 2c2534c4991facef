"""`python -m memhouse_cli` is the `memhouse` command."""

import sys

from memhouse_cli.main import main

sys.exit(main())
