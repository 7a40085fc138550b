"""A run that cannot write ends with one clear message, and can be resumed once there is room."""

import shutil
import subprocess

import pytest
from helium_input import helium
from small_run import IO_FAILED, assert_same_results, read_outputs, section

# Moves the working directory's files to a disk with $1 kB to spare, runs the rest of the command
# there, and moves them back. The disk is seen by no other process.
ON_SMALL_DISK = """
disk=$(mktemp -d "$PWD/../disk-XXXX")
mount -t tmpfs -o size=$(($(du -sk . | cut -f1) + $1))k none "$disk" && mv ./* "$disk" || exit 99
shift
(cd "$disk" && "$@")
status=$?
mv "$disk"/* . && exit $status
"""
PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def can_mount(folder):
    command = [*PRIVATE_MOUNTS, "mount", "-t", "tmpfs", "none", folder]
    return shutil.which("unshare") and subprocess.run(command, check=False).returncode == 0


def fail_and_recover(mcrun, launcher, blocks, walkers, status="failed"):
    """Extends a run of two DMC blocks to `blocks`, under the launcher and then freely."""
    first, whole = (
        helium(section("vmc", 1, 1, walkers), section("dmc", count, 5, walkers))
        for count in (2, blocks)
    )
    mcrun(first)
    leaks = {"LSAN_OPTIONS": "detect_leaks=0"}  # HDF5 loses a buffer when H5Fclose cannot write
    run = mcrun(whole, "--resume", launcher=launcher, check=False, env=leaks)
    assert run.status == IO_FAILED, run.stderr
    (message,) = run.stderr.splitlines()
    found = read_outputs(run.folder)
    assert found["he.results.h5", "@status"] == status
    assert found["he.results.h5", "@message"] in message
    assert not list(run.folder.glob("*.tmp"))
    assert "Resuming series 1 after 2 blocks" in mcrun(whole, "--resume").stdout
    assert_same_results(run.folder, mcrun(whole, folder="unbroken").folder)
    return message


@pytest.mark.parametrize(
    ("spare", "blocks", "walkers", "victim"),
    [(8, 3, 8, "he.results.h5"), (350, 400, 8, "he."), (350, 3, 5000, "he.checkpoint.h5")],
    ids=["at-once", "midway", "in-the-checkpoint"],
)
def test_a_full_disk(mcrun, tmp_path, spare, blocks, walkers, victim):
    if not can_mount(tmp_path):
        pytest.skip("this user may not mount a small disk")
    launcher = [*PRIVATE_MOUNTS, "sh", "-c", ON_SMALL_DISK, "sh", str(spare)]
    status = "finished" if spare == 8 else "failed"  # if nothing fits, the older results stay
    message = fail_and_recover(mcrun, launcher, blocks, walkers, status)
    assert victim in message and message.endswith("cannot write it: No space left on device")


def test_a_limit_on_file_size(mcrun):
    message = fail_and_recover(mcrun, ["prlimit", "--fsize=200000"], 3, 5000)
    assert message.endswith("he.checkpoint.h5: cannot write it: File too large")
