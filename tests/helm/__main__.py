"""`make helm-check`: each configuration of the chart, judged by a real kube-apiserver.

KEDA's and the Prometheus operator's kinds are defined here, with only the fields that we use.
"""

import asyncio
import json
import secrets
import sys
import tempfile
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

import trustme

from memhouse_deploy.embedded.child import Child, accepts, free_port
from memhouse_models.downloads import conda_environment
from tests.helm.rendering import CHART, VALUES, container_of, helm, of_kind, rendered
from tests.support.commands import run

RELEASES = ("memhouse", "a" * 53)  # the usual name, and the longest that Helm allows
FOREIGN_KINDS = {
    "ScaledObject.keda.sh/v1alpha1": {
        "scaleTargetRef": {"name": "string"},
        **dict.fromkeys(("minReplicaCount", "maxReplicaCount", "pollingInterval"), "integer"),
        "triggers": [
            {
                "type": "string",
                "metadata": {"query": "string", "targetQueryValue": "string"},
                "authenticationRef": {"name": "string"},
            }
        ],
    },
    "TriggerAuthentication.keda.sh/v1alpha1": {
        "secretTargetRef": [dict.fromkeys(("parameter", "name", "key"), "string")]
    },
    "PodMonitor.monitoring.coreos.com/v1": {
        "jobLabel": "string",
        "selector": {"matchLabels": "strings"},
        "podMetricsEndpoints": [{"port": "string"}],
    },
    "PrometheusRule.monitoring.coreos.com/v1": {
        "groups": [
            {
                "name": "string",
                "rules": [
                    dict.fromkeys(("alert", "expr", "for"), "string")
                    | dict.fromkeys(("labels", "annotations"), "strings")
                ],
            }
        ]
    },
}
NAMESPACE = {
    "apiVersion": "v1",
    "kind": "Namespace",
    "metadata": {"name": "memory", "labels": {"pod-security.kubernetes.io/warn": "restricted"}},
}


def schema(shape):
    if isinstance(shape, dict):
        return {"type": "object", "properties": {name: schema(s) for name, s in shape.items()}}
    if isinstance(shape, list):
        return {"type": "array", "items": schema(shape[0])}
    if shape == "strings":
        return {"type": "object", "additionalProperties": {"type": "string"}}
    return {"type": shape}


def definition(name, spec):
    kind, _, api = name.partition(".")
    (group, version), plural = api.split("/"), f"{kind.lower()}s"
    served = {"name": version, "served": True, "storage": True}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [served | {"schema": {"openAPIV3Schema": schema({"spec": spec})}}],
        },
    }


async def api_server(stack, folder):
    """Start it and its etcd on loopback, and return a way to run kubectl against it."""
    packages = ("kubernetes-server=1.34", "kubernetes-client=1.34", "etcd")
    programs = await conda_environment("kubernetes-1.34", "Kubernetes' API server", *packages)
    store, peers, port, token = free_port(), free_port(), free_port(), secrets.token_hex(16)
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    identity = authority.issue_cert("127.0.0.1")
    identity.private_key_and_cert_chain_pem.write_to_path(pem := folder / "server.pem")
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    (folder / "kubeconfig").touch()
    kubectl = partial(
        run,
        *(programs / "kubectl", f"--server=https://127.0.0.1:{port}", f"--token={token}"),
        *(f"--certificate-authority={folder}/ca.pem", f"--kubeconfig={folder}/kubeconfig"),
        *(f"--cache-dir={folder}/cache", "--namespace=memory", "--warnings-as-errors"),
    )

    async def is_ready():
        return await accepts(port) and (await kubectl("get", "--raw=/readyz")).code == 0

    etcd = [f"--{role}-client-urls=http://127.0.0.1:{store}" for role in ("listen", "advertise")]
    etcd.append(f"--listen-peer-urls=http://127.0.0.1:{peers}")
    api = {
        "etcd-servers": f"http://127.0.0.1:{store}",
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": port,
        "endpoint-reconciler-type": "none",
        "token-auth-file": folder / "tokens.csv",
        "service-cluster-ip-range": "10.0.0.0/24",
        "service-account-issuer": "helm-check",
        **dict.fromkeys(("service-account-key-file", "service-account-signing-key-file"), pem),
        **dict.fromkeys(("tls-cert-file", "tls-private-key-file"), pem),
    }
    for name, options, answers in (
        ("etcd", etcd, partial(accepts, store)),
        ("kube-apiserver", [f"--{name}={value}" for name, value in api.items()], is_ready),
    ):
        (folder / name).mkdir()
        server = Child(name, [str(programs / name), *options], folder / name, answers)
        stack.push_async_callback(server.stop)
        await server.start()
    return kubectl


async def check(kubectl):
    async def apply(manifests, *options):
        listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": manifests})
        return await kubectl("apply", "--validate=strict", "--filename=-", *options, typed=listed)

    await apply([NAMESPACE, *(definition(*each) for each in FOREIGN_KINDS.items())])
    await kubectl("wait", "--for=condition=Established", "crd", "--all")
    for name, values in VALUES.items():
        yield f"{name}: helm lint", await helm("lint", "--strict", CHART, f"--values={values}"), 0
        for release in RELEASES:
            manifests = await rendered(values, release=release)
            judged = await apply(manifests, "--dry-run=server")
            yield f"{name}: {len(manifests)} objects of the release {release[:8]}", judged, 0
    for flaw, spoil in {
        "a misspelt field": {"readynessProbe": {}},
        "a privileged container": {"securityContext": {"runAsNonRoot": False}},
    }.items():
        deployment = of_kind(await rendered(VALUES["least"]), "Deployment")["memhouse-ingest"]
        container_of(deployment).update(spoil)
        yield f"{flaw} is refused", await apply([deployment], "--dry-run=server"), 1


async def main():
    failures = 0
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        async for subject, ended, expected in check(await api_server(stack, folder)):
            failures += ended.code != expected
            print(f"ok    {subject}" if ended.code == expected else f"FAIL  {subject}\n{ended.err}")
    return failures


sys.exit(asyncio.run(main()))
