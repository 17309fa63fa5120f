"""A real Ray cluster on loopback: a head without workers, and two nodes with a core each."""

import json
import os
import shutil
import signal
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

pytest.importorskip("ray", reason="the extra `ray` is not installed")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the test finds a node's processes in /proc")
LOOPBACK = os.environ | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # or Ray looks for this machine's outer address


def kill(node):
    """All its processes, as when a machine loses power. Ray's workers leave its process group, but not its session."""
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getsid(int(entry.name)) == node.pid:
                os.kill(int(entry.name), signal.SIGKILL)
    node.wait()


@pytest.fixture
def cluster():
    """Its address, its folder and its worker nodes."""
    folder, nodes = Path(tempfile.mkdtemp(prefix="ray")), []  # a short path, for its sockets
    (folder / "ray_bootstrap_config.yaml").write_text("{}")  # without which a head asks clouds' metadata services
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    def start(*options, **environment):
        words = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", "--node-ip-address=127.0.0.1"]
        words += [
            "--disable-usage-stats",
            "--object-store-memory=100000000",
            "--min-worker-port=0",
            "--max-worker-port=0",
        ]
        with (log := folder / f"{len(nodes)}.log").open("w") as file:
            environment |= {"PYTHONUNBUFFERED": "1"}
            nodes.append(
                subprocess.Popen(
                    [*words, *options], env=LOOPBACK | environment, stdout=file, stderr=file, start_new_session=True
                )
            )
        while "Ray runtime started" not in log.read_text():
            assert nodes[-1].poll() is None, log.read_text()
            time.sleep(0.1)

    try:
        start(
            "--head",
            f"--port={port}",
            "--num-cpus=0",
            "--include-dashboard=false",
            f"--temp-dir={folder}",
            HOME=str(folder),
        )
        for _ in range(2):
            start(f"--address=127.0.0.1:{port}", "--num-cpus=1")
        yield f"127.0.0.1:{port}", folder, nodes[1:]
    finally:
        for node in reversed(nodes):
            kill(node)
        shutil.rmtree(folder, ignore_errors=True)


def command_lines():
    found = b""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += path.read_bytes()
    return found


def test_a_cluster_that_loses_a_node_gives_what_this_machine_does(cluster, run, say, tmp_path):
    address, logs, nodes = cluster
    clips = [say("My neighbour Margaret moved to Boston."), say("Please ask Margaret about it.", speaker=3)]
    for number in range(12):
        save(tmp_path / "in" / f"{number}.wav", clips[number % 2][number:])
    rows = (f"{number}.wav,participant-{number % 3},\n" for number in range(12))
    (tmp_path / "in" / "metadata.csv").write_text("".join(["file_name,speaker,note\n", *rows]))
    words = [tmp_path / "in", "--transcript", "txt"]
    assert run(*words, "-o", tmp_path / "local", "--vault", tmp_path / "local-vault").exit_code == 0
    (vault := tmp_path / "vault").mkdir()
    key = json.loads(shutil.copy(tmp_path / "local-vault" / "vault.json", vault / "vault.json").read_text())["key"]

    remote = [*COMMAND, "anonymize", "in", *words[1:], "-o", "out", "--vault", "vault", "--ray", address]
    job = subprocess.Popen(remote, cwd=tmp_path, env=LOOPBACK)
    try:
        while len(list(vault.glob("plans/*.txt"))) < 2:
            assert job.poll() is None
            time.sleep(0.05)
        seen = command_lines()
        kill(nodes[0])
        assert len(list(vault.glob("plans/*.txt"))) < 12
        assert job.wait(600) == 0
    finally:
        job.kill()

    local, out = visible(tmp_path / "local"), visible(tmp_path / "out")
    assert [row["status"] for row in status_of(vault)] == ["done"] * 12
    assert out.keys() == local.keys()
    assert all(out[name] == local[name] for name in out if not name.endswith(".wav"))
    assert all(np.allclose(load(a), load(tmp_path / "local" / a.name), atol=1e-3) for a in tmp_path.glob("out/*.wav"))
    seen += b"".join(path.read_bytes() for path in logs.rglob("*") if path.is_file())
    assert seen.count(b"ray::Actor") >= 2
    assert not [word for word in (key.encode(), bytes.fromhex(key), b"Margaret", b"participant-") if word in seen]
    assert repr(bytes.fromhex(key)).encode()[2:-1] not in seen
