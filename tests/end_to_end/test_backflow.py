"""Backflow from its input to its files. The crowd tests hold its values to the plain formula."""

import re

import pytest
from examples import INPUTS
from helium_input import bits, dmc, helium, vmc
from launcher import mpirun, needs_mpi
from molecules import SHORT_VMC, lay_out, molecule
from test_optimiser import STOPPED, automatic, gas, including, loop, spline
from test_rotations import BRIEF, assert_same_samples, crystal, refusal
from xml_parts import section

AUTO = '<backflow type="auto"/>'
ETA, OTHER, JASTROW = "0.2 0.15 0.1 0.04", "0.05 0.1 0.02 0.01", "0.6 0.35 0.2 0.08 0.02"
SHORT = vmc(blocks=2, steps=3, total_walkers=4, warmupsteps=2)
SHORT_DMC = section("dmc", total_walkers=4, blocks=2, steps=3, warmupsteps=2, timestep=0.05)
ONE_PASS = loop(1, vary="jastrow backflow", samples=512, blocks=1, shift_s=4)
PSEUDO = {"xyz": "beh2.xyz", "pseudopotential": "toy-core.nw"}


def eta(pair, values=ETA, **attributes):
    return spline("b" + pair, values, speciesA=pair[0], speciesB=pair[1], **attributes)


def backflow(*functions, kind="e-e"):
    inside = "".join(functions)
    return f'<backflow><transformation name="B" type="{kind}">{inside}</transformation></backflow>'


def given(text, element):
    return text.replace("</determinantset>", f"{element}</determinantset>")


def named(text, name):
    return text.replace("<simulation>", f'<simulation><project id="{name}"/><random seed="3"/>')


def energies(run, name, series=0):
    return run.table(series, prefix=name)["LocalEnergy"]


@pytest.mark.parametrize("attributes", [{}, PSEUDO, PSEUDO | {"DLA": "yes"}])
def test_backflow_of_zeros_changes_no_sample_of_a_molecule(mcrun, tmp_path, attributes):
    lay_out(tmp_path / "run")
    plain = mcrun(named(molecule(SHORT_VMC, SHORT_DMC, **attributes), "a"))
    run = mcrun(named(molecule(SHORT_VMC, SHORT_DMC, inside=AUTO, **attributes), "b"))
    assert "chosen automatically" in run.stdout
    assert energies(run, "b", 1) == pytest.approx(energies(plain, "a", 1), abs=1e-8)


@pytest.mark.parametrize("name", ["diamond-2x2x2.h5", "diamond-twist.h5"])
def test_backflow_of_zeros_changes_no_sample_of_a_crystal(mcrun, name):
    text = crystal(INPUTS / "diamond" / name, 'precision="double"', SHORT_VMC)
    run = mcrun(text.replace("</crystal>", f"{AUTO}</crystal>"))
    assert_same_samples(run, mcrun(text, folder="plain"))


def test_the_first_function_serves_the_pairs_that_have_none(mcrun):
    def run(*functions, folder):
        return mcrun(given(gas(SHORT), backflow(*functions)), folder=folder)

    whole = run(eta("uu"), eta("ud", OTHER), eta("dd"), folder="whole")
    assert_same_samples(run(eta("uu"), eta("ud", OTHER), folder="short"), whole)
    turned = run(eta("ud", OTHER), eta("uu"), folder="turned")
    assert "also serves d-d pairs" in turned.stdout
    assert_same_samples(turned, run(eta("uu"), eta("ud", OTHER), eta("dd", OTHER), folder="same"))
    assert turned.mean()[0] != pytest.approx(whole.mean()[0], abs=1e-3)


def test_the_gas_optimises_to_the_energy_of_qmcpack(mcrun):
    """QMCPACK's test of 14 electrons at rs = 5 has this form. Without backflow it gives -1.073."""
    passes = loop(4, vary="jastrow backflow", samples=4096, timestep=4, shift_s=0.01)
    text = gas(passes, vmc(blocks=16, steps=64, timestep=4), start="1.4 1 0.6 0.3 0.14")
    mean, error = mcrun(text.replace('"14">2<', '"14">5<')).mean(4)
    assert error < 0.002 and mean == pytest.approx(-1.084963, abs=0.005)


@pytest.mark.parametrize("attributes", [{}, PSEUDO])
def test_every_way_to_a_later_run_gives_the_same_wave_function(mcrun, tmp_path, attributes):
    folder = lay_out(tmp_path / "run")
    mcrun(named(molecule(ONE_PASS, **attributes), "a"))
    written = (folder / "a.s000.opt.xml").read_text()
    (folder / "bare.xml").write_text(re.sub("<override_variational[^>]*>", "", written))
    stored = """<wavefunction><jastrow type="auto"/>
        <override_variational_parameters href="a.s000.vp.h5"/></wavefunction>"""
    included = molecule('<include href="a.s000.opt.xml"/>', SHORT_VMC, **attributes)
    expected = energies(mcrun(named(included, "b")), "b")
    ways = {
        "c": named(molecule(SHORT_VMC, jastrow="bare.xml", **attributes), "c"),
        "d": named(molecule(stored, SHORT_VMC, **attributes), "d"),
        "e": mcrun(named(included, "e"), "--expand").stdout,
    }
    for name, text in ways.items():
        assert energies(mcrun(text), name) == pytest.approx(expected, abs=1e-7)
    (folder / "bare.xml").write_text(
        re.sub("<backflow>.*</backflow>|<override_variational[^>]*>", "", written, flags=re.S)
    )
    without = mcrun(named(molecule(SHORT_VMC, jastrow="bare.xml", **attributes), "f"))
    assert energies(without, "f") != pytest.approx(expected, abs=1e-5)


def test_a_full_input_takes_backflow_from_opt_xml(mcrun):
    first = mcrun(given(gas(loop(1, samples=512), start=JASTROW), backflow(eta("uu"), eta("ud"))))
    stored = f'<override_variational_parameters href="{next(first.folder.glob("*.vp.h5"))}"/>'
    text = given(gas(SHORT), backflow(eta("uu"), eta("ud")))
    expected = mcrun(text.replace("</wavef", f"{stored}</wavef"), folder="stored")
    later = including(gas(SHORT), next(first.folder.glob("*.opt.xml")))
    assert_same_samples(mcrun(later, folder="later"), expected)


def test_backflow_acts_on_orbitals_that_an_earlier_run_optimised(mcrun, tmp_path):
    lay_out(tmp_path / "run")
    mcrun(named(molecule(BRIEF), "a"))
    include = '<include href="a.s000.opt.xml"/>'
    plain = mcrun(named(molecule(include, SHORT_VMC), "b"))
    run = mcrun(named(molecule(include, SHORT_VMC, ONE_PASS), "c"))
    assert "is rotated as in" in run.stdout and "backflow:" in run.stdout
    assert energies(run, "c") == pytest.approx(energies(plain, "b"), abs=1e-8)


def two_passes_and_dmc(**values):
    passes = loop(2, vary="jastrow backflow", samples=256, blocks=1, warmupsteps=4)
    return gas(passes, dmc(blocks=2, steps=3, warmupsteps=2, **values), start=JASTROW)


def test_a_run_that_stops_after_every_block_equals_an_unbroken_one(mcrun):
    limit = '<parameter name="max_seconds">1e-6</parameter></project>'
    for _ in range(30):
        run = mcrun(two_passes_and_dmc().replace("</project>", limit), "--resume", check=False)
        if run.status != STOPPED:
            break
    assert run.status == 0 and "Resuming" in run.stdout
    assert bits(run) == bits(mcrun(two_passes_and_dmc(), folder="unbroken"))


@needs_mpi
def test_three_ranks_give_the_samples_of_one(mcrun):
    three = mcrun(two_passes_and_dmc(), folder="three", launcher=mpirun(3))
    alone = mcrun(two_passes_and_dmc()).table(2)["LocalEnergy"]
    assert three.table(2)["LocalEnergy"] == pytest.approx(alone, abs=1e-6)


def test_an_undamped_bare_nucleus_is_warned_of(mcrun):
    element = backflow(eta("ud", rcut=3))
    assert "a <damping> keeps them" in mcrun(given(helium(SHORT), element), "--check").stdout
    damped = element.replace("</backflow>", '<damping elementType="He" rcut="1"/></backflow>')
    assert "<damping>" not in mcrun(given(helium(SHORT), damped), "--check").stdout


def test_what_backflow_cannot_mean_or_do_is_refused(mcrun, tmp_path):
    lay_out(tmp_path / "run")
    mu = spline("m", ETA, elementType="Ne", rcut=2)
    cases = {
        "rcut is missing": given(helium(SHORT), backflow(eta("ud"))),
        "Wigner-Seitz": given(gas(SHORT), backflow(eta("ud", rcut=30))),
        'expected cusp="0"': given(gas(SHORT), backflow(eta("ud", cusp=1))),
        "not a group of electrons": given(gas(SHORT), backflow(eta("ux"))),
        "needs RPA backflow": given(gas(SHORT), backflow(kind="rpa")),
        "Ne": given(helium(SHORT), backflow(mu, kind="e-I")),
        "no particles to act on": given(gas(SHORT), '<backflow type="auto" terms="1"/>'),
        "not supported for backflow": molecule(
            SHORT_VMC, inside=AUTO + '<estimator type="forces"/>'
        ),
        "in a job with backflow": molecule(automatic(vary="orbitals backflow")),
    }
    for words, text in cases.items():
        assert re.search(rf"input.xml:\d+: .*{words}", refusal(mcrun, text))
