"""The demo, from the package as it is shipped."""

import os
import sys
import sysconfig
import zipfile

from tests.support.commands import run


async def test_it_runs_from_a_built_wheel_outside_the_checkout(tmp_path, pytestconfig):
    build = (
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target=wheel",
        f"--directory={tmp_path}",
    )
    assert (await run(*build, cwd=pytestconfig.rootpath)).code == 0
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    # Without `site`, Python finds the dependencies but not the editable checkout.
    path = os.pathsep.join([str(tmp_path / "installed"), sysconfig.get_path("purelib")])
    demo = (sys.executable, "-S", "-m", "memhouse_deploy", "demo")

    ended = await run(*demo, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})

    assert ended.code == 0, ended.err
    assert (
        "Tomas maintains the billing service.\n      active, internal, from message 2" in ended.out
    )
    assert (
        "The weekly release ships on Thursday.\n      active, internal, from handbook" in ended.out
    )
    for_maya, for_tomas = ended.out.split("allergic to anything?")[1].split("as Tomas:")
    assert "Maya is allergic to sesame." in for_maya
    assert "sesame" not in for_tomas
