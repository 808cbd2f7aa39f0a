"""A real MariaDB server of the tests' own, on loopback."""

import atexit
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from uuid import uuid4

from generator.source.connections import Database
from tests.postgres import PASSWORD
from tests.servers import HOST, free_ports, listens, require, running, wait_until


@cache
def server():
    """Start a server that lasts until this process ends, and return its URL without a database."""
    mariadbd = shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")
    require(mariadbd, "MariaDB is missing. On Debian: apt-get install mariadb-server")
    stack = ExitStack()
    atexit.register(stack.close)
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hundredfold-mariadb-")))
    shared = ["--no-defaults", f"--datadir={folder}/data", *["--user=root"] * (os.geteuid() == 0)]
    subprocess.run(["mariadb-install-db", *shared, "--skip-test-db"], check=True, capture_output=True)
    login = f"tester@'{HOST}' IDENTIFIED BY '{PASSWORD}'"
    (folder / "init.sql").write_text(f"GRANT ALL ON *.* TO {login} WITH GRANT OPTION;")
    (port,) = free_ports(1)
    own = [f"--port={port}", f"--bind-address={HOST}", f"--socket={folder}/socket", "--skip-name-resolve"]
    own += [
        f"--init-file={folder}/init.sql",
        "--default-time-zone=-07:00",
    ]
    stack.enter_context(running([mariadbd, *shared, *own], folder / "log"))
    wait_until(lambda: listens(port))
    return f"mysql://tester:{PASSWORD}@{HOST}:{port}"


def new_database():
    name = f"test_{uuid4().hex}"
    with Database.at(f"{server()}/mysql").connect() as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server()}/{name}"
