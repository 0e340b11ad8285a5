"""What can be known of the recipes without running them."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata

import dask.config
import pytest
import yaml

import nbdask as nb
from nbdask.execution.cluster import _SETTINGS as LOCAL_SETTINGS
from tests.cluster.processes import ROOT
from tests.deploy.recipes import DEPLOY, commands, load, pods

DOCKERFILE = (DEPLOY / "Dockerfile").read_text()


def test_the_image_runs_as_the_user_that_the_pods_ask_for_and_that_is_not_root():
    user, group = map(int, re.findall(r"^USER (\d+):(\d+)$", DOCKERFILE, re.MULTILINE)[-1])
    assert user > 0
    for pod in pods().values():
        context = pod["securityContext"]
        assert (context["runAsUser"], context["runAsGroup"]) == (user, group)
        assert context["runAsNonRoot"]
        for container in pod["containers"]:
            assert container["securityContext"]["allowPrivilegeEscalation"] is False
            assert container["resources"]["limits"]["memory"]


def test_pods_do_not_change_volume_ownership_at_every_start():
    for pod in pods().values():
        assert pod["securityContext"]["fsGroupChangePolicy"] == "OnRootMismatch"


def test_libraries_whose_private_interfaces_are_used_are_capped():
    requirements = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {line.partition(">")[0] for line in requirements if "<" in line} == {"llvmlite", "numba"}


def test_the_image_runs_the_python_of_the_tests():
    version = (ROOT / ".python-version").read_text().strip()
    assert set(re.findall(r"^FROM python:([\d.]+)", DOCKERFILE, re.MULTILINE)) == {version}


def test_the_build_is_given_what_it_copies_and_no_keys():
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    admitted = {line[1:] for line in lines if line.startswith("!")}
    copied = " ".join(re.findall(r"^COPY (?!--from|\. )(.+) \S+$", DOCKERFILE, re.MULTILINE))
    assert "*" in lines
    assert set(copied.split()) < admitted
    assert all((ROOT / path).exists() for path in copied.split())
    assert "deploy" not in admitted


def test_every_container_runs_this_version():
    containers = [pod["containers"][0] for pod in pods().values()]
    containers += load("compose.yaml")["services"].values()
    assert {container["image"] for container in containers} == {f"nbdask:{nb.__version__}"}


def test_no_port_is_published():
    for service in load("compose.yaml")["services"].values():
        assert not {"ports", "network_mode", "privileged", "user"} & set(service)
    assert load("kubernetes/cluster.yaml")["spec"]["scheduler"]["service"]["type"] == "ClusterIP"
    assert not re.search("hostPort|hostNetwork", json.dumps(pods()))


@pytest.mark.parametrize("platform", ["compose", "kubernetes"])
def test_workers_have_one_thread_and_http_stays_on_loopback(platform):
    run = commands(platform)
    assert "--nthreads=1" in run["worker"]
    assert all("--dashboard-address=127.0.0.1:0" in run[role] for role in ("scheduler", "worker"))


def test_certificates_are_mounted_where_the_settings_look():
    tls = load("dask.yaml")["distributed"]["comm"]["tls"]
    wanted = {tls.pop("ca-file"), *(path for role in tls.values() for path in role.values())}
    for service in load("compose.yaml")["services"].values():
        assert {secret["target"] for secret in service["secrets"]} == wanted
    for pod in pods().values():
        folder = {m["name"]: m["mountPath"] for m in pod["containers"][0]["volumeMounts"]}["tls"]
        assert {f"{folder}/{name}" for name in ("ca.crt", "tls.crt", "tls.key")} == wanted


def test_the_network_policy_admits_the_job_to_the_schedulers_port():
    policy = load("kubernetes/network-policy.yaml")["spec"]
    cluster = load("kubernetes/cluster.yaml")
    members = {"matchLabels": {"dask.org/cluster-name": cluster["metadata"]["name"]}}
    job = {"matchLabels": load("kubernetes/job.yaml")["spec"]["template"]["metadata"]["labels"]}
    (port,) = pods()["scheduler"]["containers"][0]["ports"]
    assert policy["podSelector"] == members
    assert policy["ingress"] == [
        {"from": [{"podSelector": members}]},
        {
            "from": [{"podSelector": job}],
            "ports": [{"port": port["containerPort"], "protocol": "TCP"}],
        },
    ]


def test_the_settings_keep_in_step_with_those_of_a_local_cluster():
    # A local cluster starts its processes in its own way, and has no network that could fail.
    shared = [key for key in LOCAL_SETTINGS if not re.search("multiprocessing|timeouts", key)]
    deployed = {key: dask.config.get(key, config=load("dask.yaml")) for key in shared}
    assert deployed == {key: LOCAL_SETTINGS[key] for key in shared}


def test_compose_accepts_its_file(tmp_path):
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not installed")

    def check(file):
        command = ["docker-compose", "--file", file, "--profile", "job", "config", "--quiet"]
        environment = os.environ | {"NBDASK_DATA": str(tmp_path)}
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    accepted = check(DEPLOY / "compose.yaml")
    assert (accepted.returncode, accepted.stderr) == (0, "")
    misspelt = (DEPLOY / "compose.yaml").read_text().replace("cap_drop", "cap_drops")
    (tmp_path / "compose.yaml").write_text(misspelt)
    assert "cap_drops" in check(tmp_path / "compose.yaml").stderr


def closed(schema):
    """Kubernetes drops a key that it does not know. This makes one an error."""
    if isinstance(schema, dict):
        schema = {key: closed(value) for key, value in schema.items()}
        if "properties" in schema and schema.get("type") == "object":
            schema.setdefault("additionalProperties", False)
    return schema


def test_the_cluster_fits_the_operators_schema():
    jsonschema = pytest.importorskip("jsonschema")
    try:
        (file,) = (f for f in metadata.files("dask-kubernetes") if f.match("crds/daskcluster.yaml"))
    except metadata.PackageNotFoundError:
        pytest.skip("dask-kubernetes, which ships the schema, is not installed")
    definition, cluster = yaml.safe_load(file.read_text())["spec"], load("kubernetes/cluster.yaml")
    (version,) = definition["versions"]
    assert cluster["apiVersion"] == f"{definition['group']}/{version['name']}"
    assert cluster["kind"] == definition["names"]["kind"]
    schema = closed(version["schema"]["openAPIV3Schema"]["properties"]["spec"])
    jsonschema.Draft7Validator(schema).validate(cluster["spec"])
    cluster["spec"]["worker"]["spec"]["containers"][0]["resources"]["limit"] = {}
    assert not jsonschema.Draft7Validator(schema).is_valid(cluster["spec"])


@pytest.mark.parametrize("name", ["job", "network-policy"])
def test_the_other_manifests_fit_the_schemas_of_kubernetes(name):
    schemas = pytest.importorskip("kubernetes_validate")
    manifest = load(f"kubernetes/{name}.yaml")
    schemas.validate(manifest, "1.31", strict=True)
    manifest["spec"]["misspelt"] = True
    with pytest.raises(schemas.ValidationError):
        schemas.validate(manifest, "1.31", strict=True)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_certificates_are_valid_private_and_never_overwritten(tmp_path):
    folder = tmp_path / "my certificates"
    command = [DEPLOY / "make-certificates.sh", folder]
    subprocess.run(command, check=True)
    made = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert set(made) == {"ca.crt", "tls.crt", "tls.key"}
    assert folder.stat().st_mode & 0o077 == 0
    verify = ["openssl", "verify", "-x509_strict", "-CAfile", "ca.crt", "tls.crt"]
    subprocess.run(verify, cwd=folder, check=True)
    assert subprocess.run(command, capture_output=True).returncode
    assert made == {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_slurm_script_names_the_extra_that_it_lacks(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "dask_jobqueue", None)
    with pytest.raises(SystemExit, match="2"):
        runpy.run_path(str(DEPLOY / "slurm.py"))
    assert "from the extra [slurm]" in capsys.readouterr().err
