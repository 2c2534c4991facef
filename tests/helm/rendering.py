"""Renders the chart with the real Helm."""

from pathlib import Path

import yaml

from memhouse_models.downloads import conda_environment
from tests.support.commands import run

CHART = Path(__file__).parents[2] / "helm" / "memhouse"
VALUES = {path.stem: path for path in sorted(Path(__file__).with_name("values").iterdir())}


async def helm(*arguments):
    return await run(
        await conda_environment("helm-4", "Helm", "kubernetes-helm=4") / "helm", *arguments
    )


async def rendered(values, *more, release="memhouse"):
    done = await helm("template", release, CHART, "--namespace=memory", f"--values={values}", *more)
    assert done.code == 0, done.err
    return [manifest for manifest in yaml.safe_load_all(done.out) if manifest]


def of_kind(manifests, kind):
    return {each["metadata"]["name"]: each for each in manifests if each["kind"] == kind}


def container_of(workload):
    (container,) = workload["spec"]["template"]["spec"]["containers"]
    return container


def selected(manifests, selector):
    """The names of the Deployments whose pods a label selector matches."""
    wanted = {key: [value] for key, value in selector["matchLabels"].items()}
    wanted |= {each["key"]: each["values"] for each in selector.get("matchExpressions", ())}
    return {
        name
        for name, deployment in of_kind(manifests, "Deployment").items()
        if all(
            deployment["spec"]["template"]["metadata"]["labels"].get(key) in values
            for key, values in wanted.items()
        )
    }
