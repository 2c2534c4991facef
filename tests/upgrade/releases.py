"""The releases that protos/released.txt names."""

import subprocess

from tests.support.manual import ROOT

RELEASES = (ROOT / "protos" / "released.txt").read_text().split()


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
