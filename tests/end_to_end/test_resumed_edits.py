"""Edits between launches that change what the wave function or the forces are."""

import pytest
from helium_input import EXACT_ENERGY
from launcher import mpirun, needs_mpi
from molecules import lay_out, molecule, pyscf_library
from test_excited_states import state
from test_forces import with_forces
from test_optimised_states import OPEN_SHELL, SINGLET, excited
from test_optimiser import BAD_INPUT, STOPPED, atom, automatic, loop, optimiser
from test_relaxation import quick
from xml_parts import section

SMALL = {"samples": 256, "blocks": 1}
VMC = {"total_walkers": 4, "blocks": 2, "steps": 2, "warmupsteps": 2}


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=needs_mpi)])
def test_a_new_section_may_add_backflow_to_the_optimised_jastrow_factor(mcrun, tmp_path, ranks):
    lay_out(tmp_path / "run")
    first, added = loop(1, **SMALL), loop(1, vary="backflow", freeze_parameters="yes", **SMALL)
    before = optimiser(mcrun(molecule(first), "--seed", 1))[1]
    run = mcrun(molecule(first, added), "--resume", launcher=mpirun(2) if ranks > 1 else ())
    after = optimiser(run, 1)[1]
    backflow = after.keys() - before.keys()
    assert backflow and after == before | dict.fromkeys(backflow, 0)


def test_backflow_cannot_leave_a_run(mcrun):
    first, later = loop(1, **SMALL), loop(1, vary="backflow", **SMALL)
    assert mcrun(atom(first, later, max_seconds=1e-6), check=False).status == STOPPED
    run = mcrun(atom(first), "--resume", check=False)
    assert run.status == BAD_INPUT and "have left a `vary`" in run.stderr


def test_a_new_section_may_vary_the_orbitals_of_an_excited_state(mcrun):
    terms = [(c, f"{up}0", f"{down}0") for c, up, down in OPEN_SHELL]
    orbitals = "1 0.01 0 -0.3 1 0 0 -0.8 1"
    sections = automatic(samples=2048), automatic(samples=2048, vary="orbitals")
    mcrun(excited(terms, sections[0], orbitals=orbitals))
    run = mcrun(excited(terms, *sections, orbitals=orbitals), "--resume")
    assert state(run)["root"] == 1
    assert state(run)["lower_energies"] == pytest.approx([EXACT_ENERGY], abs=0.04)
    assert optimiser(run, 1)[0]["energy"][-1] == pytest.approx(SINGLET, abs=0.03)


@pytest.mark.parametrize("first", ["", '<estimator type="forces" epsilon="0.2"/>'])
def test_forces_cannot_join_or_change_in_a_series(mcrun, tmp_path, first):
    lay_out(tmp_path / "run")
    begun = with_forces("vmc", first, **VMC)
    mcrun(molecule(begun))
    run = mcrun(molecule(with_forces("vmc", **VMC | {"blocks": 4})), "--resume", check=False)
    assert run.status == BAD_INPUT and "the estimator of forces has changed" in run.stderr
    assert "Forces, in" in mcrun(molecule(begun, with_forces("vmc", **VMC)), "--resume").stdout


def test_a_relaxation_keeps_its_time_step_and_its_wave_function(mcrun):
    def run(text):
        return mcrun(text, "--resume", check=False, env=pyscf_library())

    begun = quick(timestep=0.3, max_geometries=1)
    assert "raise max_geometries" in run(begun).stderr
    varied = begun.replace("<qmc", section("optimize", vary="orbitals") + "<qmc")
    for edited in (quick(timestep=0.1), quick(), varied):
        refused = run(edited)
        assert refused.status == BAD_INPUT and "cannot resume" in refused.stderr
    assert run(quick(section("vmc", **VMC), timestep=0.3, total_walkers=8)).status == 0
