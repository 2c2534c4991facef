"""`make chaos`: runs real processes through faults, and exits 0 if nothing was lost or late.

The storm injects random faults under steady load, and then checks the stored data.
The drills inject one fault or one load at a time, and time the recovery.
"""

import shutil
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

import uvloop

from tests.chaos.drills import DRILLS, run_drills
from tests.chaos.storm import run_storm

parser = ArgumentParser(prog="python -m tests.chaos", description=__doc__)
parser.add_argument("part", choices=("storm", "drills"))
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--messages", type=int, default=20_000)
parser.add_argument("--faults", type=int, default=200)
parser.add_argument("--only", nargs="+", choices=DRILLS, help="run only these drills")
parser.add_argument("--nats-nodes", type=int, choices=(1, 3), default=1)
parser.add_argument("--pgbouncer", action="store_true", help="put PgBouncer before PostgreSQL")
options = parser.parse_args()

sys.stdout.reconfigure(line_buffering=True)
folder = Path(tempfile.mkdtemp(prefix="memhouse-chaos-"))
print(f"Logs and data are in {folder}, which is kept if the run fails.")
if not uvloop.run({"storm": run_storm, "drills": run_drills}[options.part](folder, options)):
    sys.exit(1)
shutil.rmtree(folder)
