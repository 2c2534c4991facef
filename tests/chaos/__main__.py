"""`make chaos`: the storm and the drills. It exits 0 if every guarantee and bound holds."""

import shutil
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

import uvloop

from tests.chaos.drills import DRILLS, drills
from tests.chaos.storm import storm

parser = ArgumentParser(prog="python -m tests.chaos", description=__doc__)
parser.add_argument("part", choices=("storm", "drills"))
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--messages", type=int, default=20_000)
parser.add_argument("--faults", type=int, default=200)
parser.add_argument("--only", nargs="+", choices=DRILLS, help="these drills")
parser.add_argument("--nats-nodes", type=int, choices=(1, 3), default=1)
parser.add_argument("--pgbouncer", action="store_true", help="in transaction mode")
options = parser.parse_args()

sys.stdout.reconfigure(line_buffering=True)
folder = Path(tempfile.mkdtemp(prefix="memhouse-chaos-"))
print(f"Logs and data are in {folder}, which is kept unless all is well.")
if not uvloop.run({"storm": storm, "drills": drills}[options.part](folder, options)):
    sys.exit(1)
shutil.rmtree(folder)
