"""The chart's pods as local processes, from their rendered commands and environments.

Only what a cluster would supply is filled in: secrets, mounted files, and addresses.
"""

import asyncio
import json
import os
import signal
from contextlib import AsyncExitStack

import asyncpg
import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from memhouse_deploy.embedded.child import free_port
from memhouse_deploy.settings import GRPC_SERVICES
from tests.helm.rendering import VALUES, container_of, of_kind, rendered, selected
from tests.support import s3
from tests.support.certificates import certificates
from tests.support.client import Client, statements
from tests.support.commands import MEMHOUSE, run
from tests.support.deployment import OPERATOR_KEY, SIGNING_KEY
from tests.support.servers import PASSWORD
from tests.support.waiting import eventually

DATABASE = "charted"


class Node:
    def __init__(self, manifests, secrets, folder):
        self.manifests, self.secrets, self.folder = manifests, secrets, folder
        self.deployments = of_kind(manifests, "Deployment")
        self.ports = {
            (name, port): free_port() for name in self.deployments for port in range(4000, 4004)
        }

    def address_of(self, name):
        """A Service leads to the named port of the pods that it selects."""
        spec = of_kind(self.manifests, "Service")[name]["spec"]
        (pod,) = selected(self.manifests, {"matchLabels": spec["selector"]})
        named = {
            p["name"]: p["containerPort"] for p in container_of(self.deployments[pod])["ports"]
        }
        return f"127.0.0.1:{self.ports[pod, named[spec['ports'][0]['targetPort']]]}"

    def environment(self, workload):
        pod, variables = workload["metadata"]["name"], {}
        for each in container_of(workload)["env"]:
            if reference := each.get("valueFrom", {}).get("secretKeyRef"):
                variables[each["name"]] = self.secrets[reference["name"]][reference["key"]]
                continue
            value = each["value"].replace("/etc/memhouse/tls", str(self.folder))
            host, _, port = value.rpartition(":")
            if host.endswith(".memory.svc"):
                value = self.address_of(host.partition(".")[0])
            elif host in ("[::]", "0.0.0.0", "127.0.0.1"):
                value = f"127.0.0.1:{self.ports[pod, int(port)]}"
            variables[each["name"]] = value
        return os.environ | variables

    def command(self, workload):
        assert container_of(workload)["command"] == ["memhouse"]
        return [*MEMHOUSE, *container_of(workload)["args"]]

    async def passes(self, pod, probe):
        asked = container_of(self.deployments[pod])[probe]["grpc"]
        request = health_pb2.HealthCheckRequest(service=asked.get("service", ""))
        async with grpc.aio.insecure_channel(f"127.0.0.1:{self.ports[pod, asked['port']]}") as link:
            try:
                answer = await health_pb2_grpc.HealthStub(link).Check(request, timeout=5)
            except grpc.aio.AioRpcError:
                return False
        return answer.status == answer.SERVING

    async def start(self, stack, pod):
        workload = self.deployments[pod]
        with (self.folder / f"{pod}.log").open("wb") as log:
            process = await asyncio.create_subprocess_exec(
                *self.command(workload), env=self.environment(workload), stdout=log, stderr=log
            )
        stack.push_async_callback(process.wait)
        stack.callback(lambda: process.returncode is None and process.kill())

        async def is_ready():
            assert process.returncode is None, (self.folder / f"{pod}.log").read_text()
            await asyncio.sleep(0.5)
            return await self.passes(pod, "readinessProbe")

        await eventually(is_ready, 240)
        assert await self.passes(pod, "startupProbe")
        assert await self.passes(pod, "livenessProbe")
        return process


@pytest.fixture
async def node(site, servers, model, bucket, tmp_path):
    await servers.execute(f"CREATE DATABASE {DATABASE}")
    for role in (*GRPC_SERVICES, "scaler"):
        inherits = "INHERIT" if role == "scaler" else "NOINHERIT"
        await servers.execute(
            f"CREATE ROLE {role}_pod LOGIN {inherits} PASSWORD '{PASSWORD}' IN ROLE memhouse_{role}"
        )
    logins = {role: servers.url(DATABASE, f"{role}_pod") for role in (*GRPC_SERVICES, "scaler")}
    secrets = {
        "memhouse-database": logins | {"migrate": servers.url(DATABASE)},
        "memhouse-nats": {"url": servers.nats_url},
        "memhouse-keys": {"signing-key": SIGNING_KEY, "operator-key": OPERATOR_KEY},
        "memhouse-blobs": {"access-key": s3.ACCESS_KEY, "secret-key": s3.SECRET_KEY},
        "llm": {"api-key": "the-charts-key"},
    }
    certificates(tmp_path, "memhouse")
    manifests = await rendered(
        VALUES["production"],
        f"--set=model.baseUrl={model.url},embedding.baseUrl={model.url},nats.replicas=1",
        f"--set=blobs.url={bucket.url('blobs')},blobs.region=us-east-1,telemetry.otlpUrl=",
    )
    return Node(manifests, secrets, tmp_path)


@pytest.mark.timeout(600)
async def test_the_rendered_pods_do_the_main_job_over_mutual_tls(node, site, model, bucket):
    model.claims("I keep bees.", "Orla keeps bees.")
    (hook,) = of_kind(node.manifests, "Job").values()
    assert (await run(*node.command(hook), env=node.environment(hook))).code == 0
    async with AsyncExitStack() as stack:
        pods = await asyncio.gather(*(node.start(stack, pod) for pod in node.deployments))
        in_admin = node.environment(node.deployments["memhouse-admin"])
        made = await run(*MEMHOUSE, "account", "create", "north", "--json", env=in_admin)
        url, keys = f"http://{node.address_of('memhouse-gateway')}", json.loads(made.out)
        client = Client(site.http, url, keys["api_key"], keys["admin_key"])
        scaler = await asyncpg.connect(node.secrets["memhouse-database"]["scaler"])
        stack.push_async_callback(scaler.close)
        scaled = of_kind(node.manifests, "ScaledObject")["memhouse-lane-ingest"]
        backlog = scaled["spec"]["triggers"][0]["metadata"]["query"]

        model.hold()
        message_id = await client.say("I keep bees.")
        assert await scaler.fetchval(backlog) == 1
        model.release()
        status = await client.status(message_id, wait=60)
        assert statements(status["knowledge"]) == ["Orla keeps bees."]
        assert await scaler.fetchval(backlog) == 0
        assert await client.found("bees", types=["knowledge"]) == ["Orla keeps bees."]
        assert (await client.add("The office opens at nine."))["status"] == "completed"
        assert (len(bucket.keys()), {*model.keys}) == (1, {"Bearer the-charts-key"})
        assert (await client.admin.request("GET", "export")).startswith(b"PK")
        for work in ("reconcile", "sweep", "rebuild"):
            await client.admin.call("POST", f"operations/{work}")
        await client.admin.call("POST", "operations/dream", force=True)
        await client.admin.erase(message_id=message_id)

        async def every_lane_is_done():
            await asyncio.sleep(0.5)
            lanes = (await client.admin.call("GET", "operations/lanes"))["lanes"]
            assert not any(lane["failed"] for lane in lanes)
            return not any(lane["pending"] or lane["running"] for lane in lanes)

        await eventually(every_lane_is_done, 120)
        for pod in pods:
            pod.send_signal(signal.SIGTERM)
        assert [await pod.wait() for pod in pods] == [0] * len(pods)
