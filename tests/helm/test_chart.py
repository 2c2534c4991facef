"""What the chart renders agrees with the code."""

import pytest
import yaml

from memhouse_deploy import wiring
from memhouse_deploy.settings import SERVICES, Settings, variable
from memhouse_jobs.kinds import Lane
from tests.helm.rendering import CHART, VALUES, container_of, helm, of_kind, rendered, selected


def test_its_topology_is_the_codes():
    assert yaml.safe_load((CHART / "files" / "topology.yaml").read_text()) == {
        "calls": {name: list(callees) for name, callees in wiring.CALLS.items()},
        "laneCalls": {lane: list(callees) for lane, callees in wiring.LANE_CALLS.items()},
        "workedBy": wiring.SERVICE_BY_LANE,
    }


async def test_each_service_and_lane_has_a_deployment_with_fixed_replicas_and_a_budget():
    manifests = await rendered(VALUES["least"])
    deployments = of_kind(manifests, "Deployment")

    assert set(deployments) == {
        *(f"memhouse-{service}" for service in SERVICES if service != "extraction"),
        *(f"memhouse-lane-{lane}" for lane in Lane if lane is not Lane.PARSE),
    }
    for name, deployment in deployments.items():
        budget = of_kind(manifests, "PodDisruptionBudget")[name]
        assert selected(manifests, budget["spec"]["selector"]) == {name}
        assert deployment["spec"]["replicas"] >= 1
        assert set(container_of(deployment)["resources"]["requests"]) == {"cpu", "memory"}
    assert not of_kind(manifests, "ScaledObject")


@pytest.mark.parametrize("values", VALUES)
async def test_every_variable_is_a_setting_with_a_valid_value(values):
    names = {variable(name): name for name in Settings.model_fields}
    for deployment in of_kind(await rendered(VALUES[values]), "Deployment").values():
        ours = [v for v in container_of(deployment)["env"] if v["name"].startswith("MEMHOUSE_")]
        assert len({each["name"] for each in ours} & {*names}) == len(ours)
        Settings(**{names[each["name"]]: each["value"] for each in ours if "value" in each})


async def test_a_service_admits_exactly_the_pods_that_have_its_address():
    manifests = await rendered(VALUES["least"])
    for name, service in of_kind(manifests, "Service").items():
        if name == "memhouse-gateway":
            continue
        ((peer,),) = (
            r["from"] for r in of_kind(manifests, "NetworkPolicy")[name]["spec"]["ingress"]
        )
        assert service["spec"]["clusterIP"] == "None"
        assert selected(manifests, peer["podSelector"]) == {
            caller
            for caller, deployment in of_kind(manifests, "Deployment").items()
            for each in container_of(deployment)["env"]
            if each.get("value") == f"{name}.memory.svc:4001"
        }


async def test_the_gateway_is_given_no_secret():
    gateway = of_kind(await rendered(VALUES["production"]), "Deployment")["memhouse-gateway"]

    assert [each for each in container_of(gateway)["env"] if "valueFrom" in each] == []


async def test_only_the_projection_service_is_given_the_replicas():
    manifests = await rendered(VALUES["production"], "--set=database.replicasKey=replicas")

    assert {
        name: each["valueFrom"]["secretKeyRef"]["key"]
        for name, deployment in of_kind(manifests, "Deployment").items()
        for each in container_of(deployment)["env"]
        if each["name"] == "MEMHOUSE_DATABASE_REPLICA_URLS"
    } == {"memhouse-projection": "replicas"}


async def test_the_local_embedder_can_be_the_multilingual_one():
    manifests = await rendered(VALUES["least"], "--set=embedding.model=multilingual")

    variables = container_of(of_kind(manifests, "Deployment")["memhouse-projection"])["env"]
    assert {"name": "MEMHOUSE_EMBEDDING_MODEL", "value": "multilingual"} in variables


async def test_only_the_pods_that_use_the_bucket_have_its_role():
    manifests = await rendered(VALUES["unusual"], "--set=defaults.serviceAccountName=others")
    pods = of_kind(manifests, "Deployment") | of_kind(manifests, "Job")
    ((name, account),) = of_kind(manifests, "ServiceAccount").items()

    assert "eks.amazonaws.com/role-arn" in account["metadata"]["annotations"]
    assert {pod: pods[pod]["spec"]["template"]["spec"]["serviceAccountName"] for pod in pods} == {
        **dict.fromkeys(pods, "others"),
        **dict.fromkeys(("memhouse-document", "memhouse-lane-connector"), name),
    }
    assert "MEMHOUSE_BLOB_S3_ACCESS_KEY" not in str(manifests)


async def test_every_pod_that_uses_nats_has_its_files():
    manifests = await rendered(VALUES["unusual"])
    for name, pod in (of_kind(manifests, "Deployment") | of_kind(manifests, "Job")).items():
        container, volumes = container_of(pod), pod["spec"]["template"]["spec"]["volumes"]
        files = [
            v for v in container["env"] if v.get("value", "").startswith("/etc/memhouse/nats/")
        ]
        mounts = [m["name"] for m in container["volumeMounts"] if m["mountPath"].endswith("/nats")]
        sources = [s for v in volumes if v["name"] in mounts for s in v["projected"]["sources"]]
        found = len(files), [source["secret"]["name"] for source in sources]
        assert found == ((0, []) if name == "memhouse-gateway" else (4, ["nats-user", "nats-tls"]))


async def test_an_autoscaled_lane_leaves_its_replicas_to_keda():
    manifests = await rendered(VALUES["production"])
    deployments = of_kind(manifests, "Deployment")

    assert (
        {name for name in deployments if "replicas" not in deployments[name]["spec"]}
        == {
            each["spec"]["scaleTargetRef"]["name"]
            for each in of_kind(manifests, "ScaledObject").values()
        }
        == {"memhouse-lane-ingest", "memhouse-lane-dream"}
    )


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("lanes.ingest.replica=3", "replica"),
        ("lanes.ingets.replicas=3", "ingets"),
        ("services.gateway.autoscaling.max=3", "autoscaling"),
        ("lanes.dream.autoscaling.min=3,lanes.dream.autoscaling.max=2", "above its max"),
        ("model.provider=openai", "baseUrl"),
        ("model.provider=", "model.provider"),
        ("embedding.model=vectors", "english or multilingual"),
        ("blobs.url=", "blobs.url"),
        ("nats.mutual=true", "nats.tlsSecret"),
        ("settings.MEMHOUSE_MODEL_API_KEY=secret", "MEMHOUSE_MODEL_API_KEY"),
    ],
)
async def test_a_wrong_value_is_refused_by_name(setting, named):
    ended = await helm("template", CHART, f"--values={VALUES['least']}", f"--set={setting}")

    assert (ended.code, named in ended.err) == (1, True)
