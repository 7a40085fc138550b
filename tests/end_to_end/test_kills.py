"""Runs are cut off at random moments, and resumed. $MCRUN_KILLS says how many."""

import os
import random
import signal
import time

import pytest
from helium_input import helium
from small_run import (
    STOPPED,
    assert_same_results,
    read_outputs,
    rows_in,
    section,
    start,
    wait_until,
)

KILLS = int(os.environ.get("MCRUN_KILLS", "8"))
BLOCKS = 30
SECTIONS = [section(method, BLOCKS) for method in ("vmc", "dmc", "dmc")]
INPUT = helium(*SECTIONS)
# So that many kills fall in the middle of a checkpoint.
ALWAYS_SAVING = helium(*SECTIONS, checkpoint_seconds=0.005)


def launches_and_status(folder):
    found = read_outputs(folder)
    launches = sum(name.endswith("@started") for _, name in found)
    return launches, found.get(("he.results.h5", "@status"))


def cut_off(mcrun, folder, number, chance):
    """Sends the signal a random time after a random block, or after the start. Says if it hit."""
    series, block = divmod(chance.randrange(-BLOCKS // 3, 3 * BLOCKS), BLOCKS)
    table = folder / f"he.s{series:03d}.scalar.dat"
    before = launches_and_status(folder)
    with start(mcrun, folder, ALWAYS_SAVING, "--resume") as process:
        if series >= 0:
            wait_until(lambda: rows_in(table) >= block, process)
        time.sleep(chance.uniform(0, 0.01 if series >= 0 else 0.1))
        process.send_signal(number)
    assert process.returncode in (0, STOPPED, -number)
    after = launches_and_status(folder)
    stopped_before_writing = process.returncode == STOPPED and after == before
    if process.returncode >= 0 and not stopped_before_writing:
        assert after[1] == ("stopped" if process.returncode else "finished")
    return process.returncode != 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["TERM", "KILL"])
def test_every_file_opens_and_the_resumed_run_equals_the_unbroken_one(mcrun, tmp_path, number):
    unbroken = mcrun(INPUT, folder="unbroken").folder
    chance = random.Random(int(number))
    hits = 0
    for trial in range(4 * KILLS):
        folder = tmp_path / f"trial{trial}"
        for _ in range(chance.randint(1, 2)):  # the second falls on a resumed run
            hits += cut_off(mcrun, folder, number, chance)
        mcrun(INPUT, "--resume", folder=folder.name)
        assert_same_results(folder, unbroken)
        if hits >= KILLS / 2:
            return
    pytest.fail("the runs end before they can be cut off")
