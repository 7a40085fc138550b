"""One run, or an ensemble, on several ranks."""

import os
import re
import shutil
import subprocess

import pytest
from conftest import BINARY, ROOT
from helium_input import bits, dmc, helium, vmc
from launcher import mpirun, needs_mpi

pytestmark = needs_mpi


def job(blocks=6):
    """Two walkers, then growth, a carried population, a cut and a repeat."""
    return helium(
        vmc(total_walkers=2, blocks=2, steps=5),
        dmc(total_walkers=50, blocks=blocks, steps=10, timestep=0.1),
        *([dmc(steps=10), vmc(total_walkers=17), dmc(total_walkers=40, steps=5)] * (blocks == 6)),
    )


def shortened(example, folder):
    """One of the examples, with few walkers and steps, and its data files in the folder."""
    shutil.copytree((ROOT / "inputs" / example).parent, folder)
    text = (ROOT / "inputs" / example).read_text()
    for name, value in {"total_walkers": 7, "warmupsteps": 2, "blocks": 2, "steps": 2}.items():
        text = re.sub(rf'(name="{name}">)[^<]*', rf"\g<1>{value}", text, flags=re.IGNORECASE)
    return text


def test_the_bits_are_the_same_on_any_number_of_ranks(mcrun):
    alone = bits(mcrun(job()))
    for ranks in (1, 2, 3, 4):
        run = mcrun(job(), launcher=mpirun(ranks), folder=str(ranks), env={"TERM": "xterm"})
        assert bits(run) == alone
        assert run.table(1, "dmc")["AvgSentWalkers"].any() == (ranks > 1)
        assert run.stdout.count("Total Execution") == 1 and "\x1b" not in run.stdout


def test_a_run_is_resumed_on_other_numbers_of_ranks(mcrun):
    mcrun(job(2), launcher=mpirun(3))
    mcrun(job(4), "--resume", launcher=mpirun(2))
    assert bits(mcrun(job(), "--resume")) == bits(mcrun(job(), folder="unbroken"))


def test_ranks_agree_on_when_a_target_is_reached(mcrun):
    text = helium(dmc(total_walkers=20, timestep="0.2 0.1", steps=2, target_error=0.05))
    assert bits(mcrun(text, launcher=mpirun(2))) == bits(mcrun(text, folder="alone"))


@pytest.mark.parametrize("example", ["water/water.xml", "electron-gas/electron-gas.xml"])
def test_one_rank_reads_the_orbitals_for_all(mcrun, tmp_path, example):
    text = shortened(example, tmp_path / "run")
    alone = bits(mcrun(text, "--seed", 3))
    shutil.copytree(tmp_path / "run", tmp_path / "blind")
    for path in (tmp_path / "blind").glob("*.h5"):
        path.write_bytes(b"")
    first = [*mpirun(1), *mcrun.command("--seed", 3, "input.xml")]
    run = mcrun(text, "--seed", 3, launcher=[*first, ":", "-n", "1", "-wdir", tmp_path / "blind"])
    assert bits(run) == alone


def test_four_ranks_pose_as_two_nodes(mcrun, tmp_path):
    """Each loopback address gets a daemon of its own, and so counts as a node."""
    agent = tmp_path / "agent"
    agent.write_text('#!/bin/sh\nexport TMPDIR="$(mktemp -d)"\nshift\nexec sh -c "$*"\n')
    agent.chmod(0o755)
    nodes = ["--mca", "plm_rsh_agent", agent, "--mca", "rtc", "^hwloc"]
    nodes += ["--host", "127.0.0.2:2,127.0.0.3:2"]
    text = shortened("diamond/diamond-twist.xml", tmp_path / "run")
    alone = bits(mcrun(text, "--seed", 3))
    run = mcrun(text, "--seed", 3, launcher=mpirun(4, *nodes, transport="tcp"))
    assert "nodes 2, ranks 4" in run.stdout
    assert bits(run) == alone


def test_an_error_on_one_rank_ends_all_with_one_message(mcrun, tmp_path):
    (tmp_path / "empty").mkdir()
    first = [*mpirun(2), *mcrun.command("input.xml")]
    run = mcrun(job(), launcher=[*first, ":", "-n", "1", "-wdir", tmp_path / "empty"], check=False)
    assert run.status == 2
    assert len(re.findall("Fatal Error: .*input.xml", run.stderr)) == 1


def test_ranks_that_see_different_pseudopotentials_are_refused(mcrun, tmp_path):
    text = shortened("water/water.xml", tmp_path / "run")
    shutil.copytree(tmp_path / "run", tmp_path / "stale")
    (tmp_path / "stale" / "input.xml").write_text(text)
    with (tmp_path / "stale" / "O.ccECP.xml").open("a") as table:
        table.write("<!-- another version -->\n")
    first = [*mpirun(1), *mcrun.command("input.xml")]
    run = mcrun(text, launcher=[*first, ":", "-n", "1", "-wdir", tmp_path / "stale"], check=False)
    assert run.status == 2 and "the ranks see different contents" in run.stderr


@pytest.mark.parametrize("inputs", [2, 4])
def test_an_ensemble_gives_each_input_its_own_bits(mcrun, inputs):
    alone = bits(mcrun(job(), folder="alone"))
    run = mcrun(job(), *["input.xml"] * (inputs - 1), launcher=mpirun(3))
    assert all(bits(run, f"he.g{k:03d}") == alone for k in range(inputs))
    assert f"ranks {2 if inputs == 2 else 1}" in (run.folder / "input.g000.qmc").read_text()


@pytest.mark.parametrize("program", ["walkers/test_branching", "drivers/test_faults"])
def test_branching_and_faults_on_three_ranks(tmp_path, program):
    path = BINARY.parent / "tests" / program
    if not path.exists():
        pytest.skip("needs `make test-programs`")
    environment = os.environ | {"CMOCKA_TEST_ABORT": "1"}  # else the other ranks would wait
    subprocess.run([*mpirun(3), path], cwd=tmp_path, env=environment, timeout=300, check=True)
