import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.jobs.conftest import eventually, redis_server  # noqa: F401
from tests.mcp.support import TEAMLORE


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def teamlore(env, *arguments):
    return subprocess.run([TEAMLORE, *arguments], env=env, capture_output=True, text=True, timeout=300)


class Processes:
    def __init__(self, folder):
        self.folder, self.logs = folder, {}

    def start(self, command, env):
        path = self.folder / f"{len(self.logs)}.log"
        with path.open("w") as log:
            process = subprocess.Popen(command, env=env, cwd=self.folder, stdout=log, stderr=log)
        self.logs[process] = path
        return process

    def wait_for(self, process, words):
        eventually(lambda: words in self.output(process) or process.poll() is not None, 300)
        assert words in self.output(process)

    def output(self, process):
        return self.logs[process].read_text()

    def stop(self):
        for process in self.logs:
            process.terminate()
        return [process.wait(120) for process in self.logs]


@pytest.fixture
def processes(tmp_path):
    yield (started := Processes(tmp_path))
    started.stop()


@pytest.fixture
def start_postgres():
    """Starts a server that asks for its password, as the image's does, and returns its port."""
    # PostgreSQL refuses to run as root, and another user cannot enter pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    folder = Path(tempfile.mkdtemp(prefix="teamlore-postgres-"))
    shutil.chown(folder, user or os.geteuid())
    servers = []

    def start(command, *, name, password, database):
        port, options = str(free_port()), {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        (folder / "password").write_text(password)
        shutil.chown(folder / "password", user or os.geteuid())
        init = ["initdb", "data", "-NU", name, "-A", "scram-sha-256", "--pwfile=password", "--locale=C.UTF-8"]
        subprocess.run(init, check=True, **options)
        here = ["-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        servers.append(subprocess.Popen([*command, *here], **options))
        address = ["-h", "127.0.0.1", "-p", port, "-U", name]
        eventually(lambda: subprocess.run(["pg_isready", "-q", "-d", "postgres", *address]).returncode == 0)
        subprocess.run(
            ["createdb", *address, database], env=os.environ | {"PGPASSWORD": password}, check=True
        )
        return port

    yield start
    for server in servers:
        server.terminate()
        server.wait(120)
    shutil.rmtree(folder)
