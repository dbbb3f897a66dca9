import subprocess
import sys

import pytest

from schemas import files, lock, outputs
from schemas.errors import UfetError


@pytest.fixture(params=["disk", "store"])
def place(request, tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 600 if request.param == "disk" else 3)
    return str(tmp_path) if request.param == "disk" else f"{request.getfixturevalue('store')}/{tmp_path.name}"


@pytest.mark.parametrize("locked", [lock.lock_folder, lock.lock_file])
def test_the_same_job_started_twice_is_kept_out_until_the_first_ends(place, locked):
    with locked(f"{place}/out") as confirm:
        with pytest.raises(UfetError, match="another ufet job is writing here"), locked(f"{place}/out"):
            pass
        confirm()
    with locked(f"{place}/out"):
        pass


def test_a_killed_job_does_not_keep_the_next_out(place, command_line):
    program = f"import os, schemas.lock\nwith schemas.lock.lock_folder({place!r}): os._exit(9)"
    assert subprocess.run([sys.executable, "-c", program], env=command_line()["env"]).returncode == 9
    assert len(files.files_under(place)) == 1
    with lock.lock_folder(place):
        assert len(files.files_under(place)) == 1


def test_a_job_that_lost_its_claim_commits_nothing(store):
    kind, folder = outputs.Kind("scores", outputs.json_lines("scores")), f"{store}/paused"
    with outputs.claim((f"{folder}/a", kind)) as (output,):
        files.remove_all(files.files_under(folder))
        with pytest.raises(UfetError, match="took over"), output.open() as stream:
            stream.write(b"{}")
    assert not files.files_under(folder)
