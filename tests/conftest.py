"""Fixtures for all tests."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Without this, pyarrow's S3 client asks the cloud's metadata address for keys and a region.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, database=None, report_multiple_bugs=False
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Otherwise each garbage collection would look through all the libraries that the tests import."""
    gc.freeze()


@pytest.fixture(scope="session")
def penguins():
    return Path(__file__).parents[1] / "generator" / "examples" / "penguins.csv"


@pytest.fixture(scope="session")
def command():
    """The installed `hundredfold` script."""
    return str(Path(sys.executable).with_name("hundredfold"))


@pytest.fixture(scope="session")
def hundredfold(command):
    """Run the command as a user would, and check its exit status and that it shows no traceback."""

    def run(*words, fails=False, **popen):
        popen.setdefault("text", True)
        done = subprocess.run([command, *map(str, words)], capture_output=True, **popen)
        assert "Traceback" not in str(done.stderr), done.stderr
        assert (done.returncode != 0) == fails, done.stderr
        return done

    return run
