import os
from pathlib import Path

import pytest
from click.testing import CliRunner

# Cloud clients would otherwise look for credentials at metadata addresses.
os.environ.update(NO_GCE_CHECK="true", AWS_EC2_METADATA_DISABLED="true", OMP_NUM_THREADS="1")


@pytest.fixture(scope="session")
def demo():
    return Path(__file__).parent.parent / "ufet" / "data" / "demo"


@pytest.fixture(scope="session")
def ufet():
    """Run the command in this process. Returns its output; `fails` expects one clean error instead."""
    from ufet.cli import ufet as command

    def run(*arguments, fails=False):
        result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.output

    return run
