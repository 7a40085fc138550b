"""An excited state is optimised with a penalty on its overlaps with the states below it."""

import re

import h5py
import pytest
from helium_input import EXACT_ENERGY, bits, vmc
from launcher import mpirun, needs_mpi
from test_optimised_states import OPEN_SHELL, SINGLET, excited
from test_optimiser import BAD_INPUT, STOPPED, atom, automatic, including, optimiser

CLOSED_SHELL = [(1, "10", "10"), (0.02, "10", "01"), (0.02, "01", "10")]


def state(run):
    (path,) = run.folder.glob("*.results.h5")
    with h5py.File(path) as results:
        group = results["state"]
        found = {name: group[name][()] for name in group if name != "spin_squared"}
        return found | dict(group.attrs) | {"spin_squared": group["spin_squared"].attrs["mean"]}


def test_root_leads_from_the_ground_state_to_the_next_singlet_which_a_later_run_includes(mcrun):
    run = mcrun(excited(CLOSED_SHELL, automatic(samples=4096, root=1)))
    found, energy = state(run), optimiser(run)[0]["energy"][-1]
    assert energy == pytest.approx(SINGLET, abs=0.025)
    assert found["root"] == 1
    assert found["lower_energies"] == pytest.approx([EXACT_ENERGY], abs=0.03)
    assert found["overlaps"][0] < 0.1
    assert found["spin_squared"] == pytest.approx(0, abs=1e-9)
    (written,) = run.folder.glob("*.opt.xml")
    text = including(excited(CLOSED_SHELL, vmc(blocks=16, steps=32)), written)
    assert mcrun(text, folder="later").mean()[0] == pytest.approx(energy, abs=0.03)


def test_a_run_that_stops_after_every_pass_of_each_state_equals_an_unbroken_one(mcrun):
    section = automatic(samples=2048)
    for _ in range(40):
        run = mcrun(excited(OPEN_SHELL, section, max_seconds=1e-6), "--resume", check=False)
        if run.status != STOPPED:
            break
    unbroken = mcrun(excited(OPEN_SHELL, section), folder="unbroken")
    assert run.status == 0
    assert bits(run) == bits(unbroken)
    assert optimiser(run)[1] == optimiser(unbroken)[1]
    assert state(run) == state(unbroken)


@needs_mpi
def test_three_ranks_find_the_lower_state_of_one(mcrun):
    text = excited(OPEN_SHELL, automatic(samples=2048, total_walkers=16))
    one, three = mcrun(text), mcrun(text, folder="three", launcher=mpirun(3))
    assert state(three)["lower_energies"] == pytest.approx(state(one)["lower_energies"], abs=0.02)
    assert optimiser(three)[0]["energy"][-1] == pytest.approx(SINGLET, abs=0.03)


@pytest.mark.parametrize(("sign", "exact"), [(1, 0), (-1, 2)])
def test_the_singlet_and_the_triplet_have_their_spins(mcrun, sign, exact):
    terms = [(0.7, "10", "01"), (0.7 * sign, "01", "10")]
    run = mcrun(excited(terms, vmc(blocks=1, spin_squared="yes")))
    assert state(run) == {"spin_squared": pytest.approx(exact, abs=1e-9)}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (atom(automatic(root=1)), "has no other states"),
        (excited(OPEN_SHELL, automatic(root=2)), "span 2 states"),
        (excited(OPEN_SHELL, automatic(root=0, vary="jastrow")), "the expansion is root 1"),
    ],
    ids=["one determinant", "too high", "fixed coefficients"],
)
def test_a_root_out_of_reach_is_refused(mcrun, text, words):
    run = mcrun(text, check=False)
    assert run.status == BAD_INPUT
    assert re.search(rf"input.xml:\d+: .*{words}", run.stderr)
