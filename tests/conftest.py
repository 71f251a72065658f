import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def run_with_toy(tmp_path):
    """Add a section's toy from docs/architecture.md to a copy of the package, and run a script on that."""
    import bagging

    def run(section, file, registry, table, script):
        page = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text("utf-8")
        code, entry = re.search(
            rf"## {section}.*?```python\n(.*?)```.*?```text\n(.*?)```", page, re.S
        ).groups()
        package = shutil.copytree(Path(bagging.__file__).parent, tmp_path / "bagging")
        (package / file).parent.mkdir(exist_ok=True)
        (package / file).write_text(code)
        start = f"{table} = {{\n"
        (package / registry).write_text((package / registry).read_text().replace(start, start + entry))
        done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def shared_client():
    """Two worker processes on loopback, for all tests: they are slow to start."""
    import dask
    from distributed import Client, LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        # By default a killed worker is given up if it takes 15 s to come back, as it may on a busy machine.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "10m"}),
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit="2GiB", **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(shared_client):
    shared_client.wait_for_workers(2, timeout=120)  # an earlier test may have killed one
    return shared_client


@pytest.fixture
def dead_address():
    """A port of loopback that is held, so that nothing can listen on it, and a short wait for it."""
    import socket

    import dask

    with socket.socket() as own, dask.config.set({"distributed.comm.timeouts.connect": "200ms"}):
        own.bind(("127.0.0.1", 0))
        yield f"tcp://127.0.0.1:{own.getsockname()[1]}"
