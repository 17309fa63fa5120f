"""A real Ray cluster on loopback: a head without workers, and two nodes with a core each."""

import json
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, load, save, status_of, visible

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the test reads command lines in /proc")


@pytest.fixture
def cluster(monkeypatch):
    """With its folder and its worker nodes."""
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # which keeps Ray on loopback
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
    from ray.cluster_utils import Cluster

    folder, cluster = Path(tempfile.mkdtemp(prefix="ray")), Cluster(shutdown_at_exit=False)  # a short path, for sockets
    monkeypatch.setenv("RAY_TMPDIR", str(folder))
    (folder / "ray_bootstrap_config.yaml").write_text("{}")  # without which a head asks clouds' metadata services
    small = {"object_store_memory": 10**8, "node_ip_address": "127.0.0.1"}
    try:
        with monkeypatch.context() as patch:
            patch.setenv("HOME", str(folder))
            cluster.add_node(num_cpus=0, include_dashboard=False, **small)
        yield cluster, folder, [cluster.add_node(num_cpus=1, **small) for _ in range(2)]
    finally:
        cluster.shutdown()
        shutil.rmtree(folder, ignore_errors=True)


def command_lines():
    found = b""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += path.read_bytes()
    return found


def test_a_cluster_that_loses_a_node_gives_what_this_machine_does(cluster, run, say, tmp_path):
    cluster, logs, nodes = cluster
    clips = [say("My neighbour Margaret moved to Boston."), say("Please ask Margaret about it.", speaker=3)]
    for number in range(9):
        save(tmp_path / "in" / f"{number}.wav", clips[number % 2][number:])
    rows = (f"{number}.wav,participant-{number % 3},\n" for number in range(9))
    (tmp_path / "in" / "metadata.csv").write_text("".join(["file_name,speaker,note\n", *rows]))
    words = [tmp_path / "in", "--transcript", "txt"]
    assert run(*words, "-o", tmp_path / "local", "--vault", tmp_path / "local-vault").exit_code == 0
    (vault := tmp_path / "vault").mkdir()
    key = json.loads(shutil.copy(tmp_path / "local-vault" / "vault.json", vault / "vault.json").read_text())["key"]

    remote = [*COMMAND, "anonymize", "in", *words[1:], "-o", "out", "--vault", "vault", "--ray", cluster.address]
    job = subprocess.Popen(remote, cwd=tmp_path)
    try:
        while len(list(vault.glob("plans/*.txt"))) < 2:
            assert job.poll() is None
            time.sleep(0.05)
        seen = command_lines()
        cluster.remove_node(nodes[0], allow_graceful=False)
        assert len(list(vault.glob("plans/*.txt"))) < 9
        assert job.wait(600) == 0
    finally:
        job.kill()

    local, out = visible(tmp_path / "local"), visible(tmp_path / "out")
    assert [row["status"] for row in status_of(vault)] == ["done"] * 9
    assert out.keys() == local.keys()
    assert all(out[name] == local[name] for name in out if not name.endswith(".wav"))
    assert all(np.allclose(load(a), load(tmp_path / "local" / a.name), atol=1e-3) for a in tmp_path.glob("out/*.wav"))
    seen += b"".join(path.read_bytes() for path in logs.rglob("*") if path.is_file())
    assert seen.count(b"ray::Actor") >= 2
    assert not [word for word in (key.encode(), bytes.fromhex(key), b"Margaret", b"participant-") if word in seen]
    assert repr(bytes.fromhex(key)).encode()[2:-1] not in seen


def test_an_address_with_no_cluster_is_a_one_line_error(run, hello, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        result = run(save(tmp_path / "in.wav", hello), "-o", tmp_path / "out", "--ray", address)
    assert (result.exit_code, f"no Ray cluster can be joined at {address}" in result.stderr) == (1, True)
    assert not (tmp_path / "out").exists()
