"""A signal that comes before anything has been sampled."""

import os
import signal
import subprocess
from contextlib import contextmanager

import pytest
from examples import electron_gas, example
from helium_input import bits, helium, vmc
from small_run import STOPPED, read_hdf5
from xml_parts import section


@contextmanager
def running(mcrun, folder, *arguments):
    command = mcrun.command(*arguments)
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def stop_after_reading(mcrun, *arguments):
    """mcrun asks for SLURM's time limit once it has read its input. This squeue signals it."""
    squeue = mcrun.root / "squeue"
    squeue.write_text('#!/bin/sh\nkill -TERM "$ASKER"\necho 1 UNLIMITED\n')
    squeue.chmod(0o755)
    slurm = {"SLURM_JOB_ID": "1", "SLURM_JOB_END_TIME": ""}
    env = slurm | {"PATH": f"{mcrun.root}:{os.environ['PATH']}"}
    launcher = ["sh", "-c", 'export ASKER=$$; exec "$@"', "sh"]
    run = mcrun(*arguments, launcher=launcher, env=env, check=False)
    assert run.status == STOPPED, run.stderr
    return run.stdout


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
def test_a_read_that_never_ends_is_given_up(mcrun, tmp_path, number):
    pipe = tmp_path / "inputs.in"
    os.mkfifo(pipe)
    with running(mcrun, tmp_path, pipe) as process, pipe.open("w"):
        process.send_signal(number)
        log = process.communicate(timeout=60)[0]
    assert process.returncode == STOPPED and "Stopped early" in log
    assert list(tmp_path.iterdir()) == [pipe]


def test_a_resumed_run_that_is_stopped_in_its_set_up_loses_nothing(mcrun):
    first, whole = (helium(vmc(total_walkers=4, blocks=blocks, steps=3)) for blocks in (2, 4))
    folder = mcrun(first).folder
    checkpoint = (folder / "he.checkpoint.h5").read_bytes()
    log = stop_after_reading(mcrun, whole, "--resume")
    assert "SIGTERM was received" in log and "Device:" not in log
    assert read_hdf5(folder / "he.results.h5")["@status"] == "stopped"
    assert (folder / "he.checkpoint.h5").read_bytes() == checkpoint
    assert bits(mcrun(whole, "--resume")) == bits(mcrun(whole, folder="unbroken"))


def test_the_rest_of_an_ensemble_is_not_even_read(mcrun, tmp_path):
    (tmp_path / "a.xml").write_text(helium(vmc()))
    log = stop_after_reading(mcrun, None, tmp_path / "a.xml", "missing.xml")
    assert "a.xml: stopped" in log and "missing.xml: stopped" in log


def test_a_twist_average_starts_no_more_twists(mcrun, tmp_path):
    text = electron_gas(2, 1, '<twists grid="4 1 1"/>', section("vmc", total_walkers=1))
    assert "0 of its 2 twists finished" in stop_after_reading(mcrun, text)
    assert not list((tmp_path / "run").glob("*.scalar.dat"))
    assert "Twist-averaged energy" in mcrun(text, "--resume").stdout


def test_a_spline_table_is_left_unfinished(mcrun, tmp_path):
    """The Ewald sums come just before the table, whose mesh would take seconds."""
    text = example("diamond/diamond-twist.xml", section("vmc", total_walkers=1))
    text = text.replace('meshfactor="1.5"', 'meshfactor="8"')
    assert 'meshfactor="8"' in text
    (tmp_path / "input.xml").write_text(text)
    with running(mcrun, tmp_path, "input.xml") as process:
        next(line for line in process.stdout if line.startswith("Ewald"))
        process.send_signal(signal.SIGTERM)
        log = process.stdout.read()
        assert process.wait(timeout=60) == STOPPED
    assert "SIGTERM was received" in log and "Device:" not in log
    assert [path.name for path in tmp_path.glob("diamond*")] == ["diamond-twist.results.h5"]
    assert read_hdf5(tmp_path / "diamond-twist.results.h5")["@status"] == "stopped"
