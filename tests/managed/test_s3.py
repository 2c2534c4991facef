"""AWS's credential chain against a loopback mock, and addressing and versions against MinIO."""

import asyncio
import base64
from datetime import UTC, datetime, timedelta
from io import BytesIO
from types import SimpleNamespace

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from minio.versioningconfig import VersioningConfig
from yarl import URL

from memhouse_blobs.aws_credentials import standard_chain
from memhouse_blobs.s3 import S3Bucket, locate
from memhouse_deploy.blob_store import blob_store
from memhouse_deploy.failures import CommandFailed
from memhouse_deploy.settings import Settings
from tests.support.s3 import ACCESS_KEY, DOMAIN, SECRET_KEY

EXPIRY = datetime(2100, 1, 1, tzinfo=UTC)
ROLE = {"SecretAccessKey": "secret", "Expiration": "2100-01-01T00:00:00Z"}


@pytest.fixture
async def aws(monkeypatch):
    """The token service, the container's and the instance's endpoints, and a bucket."""
    mock = SimpleNamespace(requests=[], is_down=False)

    def role(source):
        return web.json_response(ROLE | {"AccessKeyId": source, "Token": f"{source}-token"})

    async def handle(request):
        mock.requests.append(request)
        if mock.is_down:
            return web.Response(status=500)
        if request.query.get("WebIdentityToken") == "identity":
            fields = ROLE | {"AccessKeyId": "web", "SessionToken": "web-token"}
            xml = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())
            result = "AssumeRoleWithWebIdentityResult"
            return web.Response(
                text=f"<R><{result}><Credentials>{xml}</Credentials></{result}></R>"
            )
        if request.path == "/container" and request.headers["Authorization"] == "identity":
            return role("container")
        if request.path == "/latest/api/token":
            return web.Response(text="v2")
        if request.headers.get("X-aws-ec2-metadata-token") == "v2":
            return role("instance") if request.path.endswith("/node") else web.Response(text="node")
        return web.Response()

    async with RawTestServer(handle) as server:
        mock.url = f"http://127.0.0.1:{server.port}"
        monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", mock.url)
        monkeypatch.setenv("AWS_ENDPOINT_URL_STS", mock.url)
        monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")
        yield mock


async def put(bucket, name="file"):
    await asyncio.to_thread(bucket.put, name, BytesIO(b"words"), 5)


async def test_each_source_signs_the_calls_in_the_standard_order(aws, monkeypatch, tmp_path):
    (token := tmp_path / "token").write_text("identity")
    (profiles := tmp_path / "credentials").write_text(
        "[default]\naws_access_key_id=file\naws_secret_access_key=s\naws_session_token=file-token"
    )
    last_first = {
        "instance": {},
        "container": {
            "CONTAINER_CREDENTIALS_FULL_URI": f"{aws.url}/container",
            "CONTAINER_AUTHORIZATION_TOKEN_FILE": token,
        },
        "file": {"SHARED_CREDENTIALS_FILE": profiles},
        "web": {"WEB_IDENTITY_TOKEN_FILE": token, "ROLE_ARN": "arn:aws:iam::1:role/blobs"},
        "env": {"ACCESS_KEY_ID": "env", "SECRET_ACCESS_KEY": "s", "SESSION_TOKEN": "env-token"},
    }
    settings = Settings(blob_s3_url=f"{aws.url}/bucket", blob_s3_region="eu-west-1")
    for source, variables in last_first.items():
        for name, value in variables.items():
            monkeypatch.setenv(f"AWS_{name}", str(value))

        await put(blob_store(settings).backend)

        assert f"Credential={source}/" in aws.requests[-1].headers["Authorization"]
        assert aws.requests[-1].headers["X-Amz-Security-Token"] == f"{source}-token"

    await put(S3Bucket(settings.blob_s3_url, None, None, None))  # as a connector without keys
    assert "Authorization" not in aws.requests[-1].headers


async def test_credentials_are_renewed_early_and_outlast_an_outage(
    aws, monkeypatch, tmp_path, caplog
):
    (tmp_path / "token").write_text("identity")
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(tmp_path / "token"))
    now = [EXPIRY]
    chain = standard_chain(lambda: now[0])

    async def fetches(minutes_left):
        now[0] = EXPIRY - timedelta(minutes=minutes_left)
        assert (await asyncio.to_thread(chain.retrieve)).access_key == "web"
        return len(aws.requests)

    assert [await fetches(60), await fetches(6), await fetches(4)] == [1, 1, 2]
    aws.is_down = True
    assert await fetches(3) == 3
    with pytest.raises(PermissionError):
        await fetches(0)
    assert {request.path for request in aws.requests} == {"/"}  # never the instance's role
    assert "came from the web identity token" in caplog.text
    assert "WebIdentityToken" not in caplog.text


def test_missing_credentials_are_reported_at_start(monkeypatch):
    url = {"blob_s3_url": "http://127.0.0.1:1/bucket"}
    with pytest.raises(CommandFailed, match="AWS_EC2_METADATA_DISABLED"):
        blob_store(Settings(**url))
    with pytest.raises(CommandFailed, match="MEMHOUSE_BLOB_S3_SECRET_KEY"):
        blob_store(Settings(**url, blob_s3_access_key="half"))
    monkeypatch.setenv("AWS_PROFILE", "missing")
    with pytest.raises(CommandFailed, match="AWS_PROFILE"):
        blob_store(Settings(**url))


@pytest.mark.parametrize(
    ("address", "server"),
    [
        ("s3.eu-west-1.amazonaws.com/my.files", "s3.eu-west-1.amazonaws.com"),
        ("my.files.s3.eu-west-1.amazonaws.com", "s3.eu-west-1.amazonaws.com"),
        ("my.files.s3.amazonaws.com", "s3.amazonaws.com"),
        ("my.files.S3.AmazonAWS.com:443", "s3.amazonaws.com"),
        ("my.files.s3-fips.us-east-1.amazonaws.com", "s3-fips.us-east-1.amazonaws.com"),
        ("bucket.vpce-1.s3.r.vpce.amazonaws.com/my.files", "bucket.vpce-1.s3.r.vpce.amazonaws.com"),
        ("my.files.bucket.vpce-1.s3.r.vpce.amazonaws.com", "bucket.vpce-1.s3.r.vpce.amazonaws.com"),
        ("minio.s3.example:9000/my.files", "minio.s3.example:9000"),
    ],
)
def test_the_bucket_is_found_in_either_form_of_url(address, server):
    assert locate(f"https://{address}/a/b/") == (server, "my.files", "a/b")


@pytest.fixture
async def proxy(bucket, monkeypatch):
    """An HTTP proxy that sends every request to MinIO, so that no name need resolve."""
    seen = SimpleNamespace(hosts=set(), logins=set(), denies_versions=False)

    async def forward(request):
        headers = request.headers.copy()
        seen.logins.add(headers.pop("Proxy-Authorization", None))
        seen.hosts.add(request.host)
        if seen.denies_versions and "versions" in request.query:
            denial = b"<Error><Code>AccessDenied</Code></Error>"
            return web.Response(status=403, body=denial, content_type="application/xml")
        url = URL(f"http://{bucket.host}{request.rel_url.raw_path_qs}", encoded=True)
        body = await request.read()
        async with aiohttp.request(request.method, url, headers=headers, data=body) as answer:
            kept = {n: v for n, v in answer.headers.items() if n.lower() != "transfer-encoding"}
            return web.Response(status=answer.status, headers=kept, body=await answer.read())

    async with RawTestServer(forward) as server:
        monkeypatch.setenv("http_proxy", f"http://me:p%40ss@127.0.0.1:{server.port}")
        monkeypatch.setenv("no_proxy", "")
        settings = Settings(
            blob_s3_url=f"http://{bucket.name}.{DOMAIN}/blobs",
            blob_s3_virtual_hosted=True,
            blob_s3_region="us-east-1",
            blob_s3_access_key=ACCESS_KEY,
            blob_s3_secret_key=SECRET_KEY,
        )
        seen.backend = blob_store(settings).backend
        yield seen


async def test_a_virtual_hosted_bucket_works_through_a_proxy(bucket, proxy):
    await put(proxy.backend)

    assert await asyncio.to_thread(list, proxy.backend.pieces("file")) == [b"words"]
    assert bucket.keys() == ["blobs/file"]
    assert proxy.hosts == {f"{bucket.name}.{DOMAIN}"}
    assert proxy.logins == {f"Basic {base64.b64encode(b'me:p@ss').decode()}"}


def versions(bucket):
    found = bucket.client.list_objects(bucket.name, recursive=True, include_version=True)
    return [each.object_name for each in found]


@pytest.mark.parametrize("finally_", ["Enabled", "Suspended"])
async def test_a_delete_leaves_no_version_and_no_marker(bucket, finally_):
    backend = S3Bucket(bucket.url("blobs"), ACCESS_KEY, SECRET_KEY, None)
    await put(backend)
    for state in ("Enabled", finally_):
        bucket.client.set_bucket_versioning(bucket.name, VersioningConfig(state))
        await put(backend)
    await put(backend, "file-2")

    for _ in range(2):
        backend.delete("file")
        assert versions(bucket) == ["blobs/file-2"]


async def test_a_delete_fails_only_while_versions_would_remain(bucket, proxy, caplog):
    proxy.denies_versions = True
    await put(proxy.backend)
    await asyncio.to_thread(proxy.backend.delete, "file")
    assert versions(bucket) == []

    bucket.client.set_bucket_versioning(bucket.name, VersioningConfig("Enabled"))
    await put(proxy.backend)
    for _ in range(2):
        with pytest.raises(PermissionError):
            await asyncio.to_thread(proxy.backend.delete, "file")
    assert "s3:ListBucketVersions" in caplog.text

    proxy.denies_versions = False
    await asyncio.to_thread(proxy.backend.delete, "file")
    assert versions(bucket) == []
