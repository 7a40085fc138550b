"""QMCPACK's older forms for the electron gas: its orbital type and the RPA Jastrow function."""

import re
from itertools import combinations, product

import numpy as np
import pytest
from examples import assert_agrees, vmc
from xml_parts import numbers, parameters, section

EDGE = 7.0
ELECTRONS = np.random.default_rng(3).uniform(0, EDGE, (6, 3))
RS = (3 * EDGE**3 / (4 * np.pi * len(ELECTRONS))) ** (1 / 3)
COULOMB = '<pairpot type="coulomb" name="ElecElec" source="e" target="e"/>'


def simulation(cell, groups, wavefunction, *sections):
    return f"""<simulation><project id="gas"/><random seed="1"/><qmcsystem>{cell}{groups}
    <wavefunction name="psi0" target="e">{wavefunction}</wavefunction>
    <hamiltonian name="h0" target="e">{COULOMB}</hamiltonian></qmcsystem>
    {"".join(sections)}</simulation>"""


def gas(wavefunction, *sections, up=7, down=7, rs=5):
    cell = f"""<simulationcell><parameter name="rs" condition="{up + down}">{rs}</parameter>
      {parameters(bconds="p p p")}</simulationcell>"""
    groups = f"""<particleset name="e" random="yes">
      <group name="u" size="{up}">{parameters(charge=-1)}</group>
      <group name="d" size="{down}">{parameters(charge=-1)}</group></particleset>"""
    return simulation(cell, groups, wavefunction, *sections)


def at_rest(jastrow, bconds="p p p"):
    """Psi is the term alone, and is measured where the electrons are."""
    lattice = parameters(lattice=numbers(EDGE * np.eye(3)), bconds=bconds)
    groups = "".join(
        f"""<group name="{name}" size="3">{parameters(charge=-1)}
        <attrib name="position">{numbers(places)}</attrib></group>"""
        for name, places in (("u", ELECTRONS[:3]), ("d", ELECTRONS[3:]))
    )
    return simulation(
        f"<simulationcell>{lattice}</simulationcell>",
        f'<particleset name="e">{groups}</particleset>',
        jastrow,
        section("vmc", total_walkers=1, timestep=0),
    )


def rpa(function="rpa", attributes="", body=""):
    return (
        f'<jastrow name="Jee" type="Two-Body" function="{function}" {attributes}>{body}</jastrow>'
    )


SHELL = '<determinantset type="electron-gas" shell="1" randomize="true"/>'


def test_a_shell_gives_the_hartree_fock_energy(mcrun):
    run = mcrun(gas(SHELL, vmc(steps=10, timestep=5)))
    assert run.table()["Kinetic"] == pytest.approx(14 * 1.120912868 / 25)
    assert_agrees(run.mean(), 14 * -0.058039193, 0.005)


def test_each_spin_has_its_shell_and_both_have_the_twist(mcrun):
    twist, counts = np.array([0.1, -0.2, 0.35]), (7, 3)
    text = f'<determinantset type="electron-gas" twist="{numbers(twist)}"/>'
    run = mcrun(gas(text, section("vmc", total_walkers=1), up=7, down=3))
    edge = 5 * (4 * np.pi * sum(counts) / 3) ** (1 / 3)
    waves = 2 * np.pi / edge * (np.array(list(product(range(-2, 3), repeat=3))) + twist)
    levels = np.sort((waves**2).sum(axis=1)) / 2
    assert run.table()["Kinetic"] == pytest.approx(sum(levels[:n].sum() for n in counts))


def gaskell(k, rs):
    y = np.minimum(k * rs / (2 * (9 * np.pi / 4) ** (1 / 3)), 1)
    free = 1.5 * y - 0.5 * y**3
    return (np.sqrt(free**-2 + 12 / (k**4 * rs**3)) - 1 / free) * EDGE**3 / (2 * len(ELECTRONS))


def yukawa(k, rs):
    return 4 * np.pi / (k**2 * (k**2 + 1 / rs))


def kinetic_energy(transform, cusp):
    """From the whole Fourier series of u, less exponentials that are summed in real space."""
    decay, height = 1.5, -cusp / 1.5
    n = np.array(list(product(range(-24, 25), repeat=3)))
    waves = 2 * np.pi / EDGE * n[np.any(n != 0, axis=1)]
    k = np.linalg.norm(waves, axis=1)
    rest = (transform(k) - height * 8 * np.pi * decay / (k**2 + decay**2) ** 2) / EDGE**3
    images = EDGE * np.array(list(product(range(-2, 3), repeat=3)))
    gradients, laplacian = np.zeros_like(ELECTRONS), 0
    for i, j in combinations(range(len(ELECTRONS)), 2):
        d = ELECTRONS[i] - ELECTRONS[j]
        r = np.linalg.norm(d + images, axis=1)
        slope = cusp * np.exp(-decay * r)
        gradient = slope / r @ (d + images) - rest * np.sin(waves @ d) @ waves
        laplacian += 2 * (slope @ (2 / r - decay) - rest * k**2 @ np.cos(waves @ d))
        gradients[i] += gradient
        gradients[j] -= gradient
    return (laplacian - (gradients**2).sum()) / 2


@pytest.mark.parametrize(
    ("jastrow", "transform", "cusp"),
    [
        (rpa("RPA", 'spin="yes"', parameters(kc=4)), lambda k: gaskell(k, RS), -0.5),
        (rpa(body=parameters(rs=2, kc=3)), lambda k: gaskell(k, 2), -0.5 * (RS / 2) ** 3),
        (rpa("yukawa", body=parameters(rs=1.5, kc=6)), lambda k: yukawa(k, 1.5), -0.5),
    ],
    ids=["rpa", "rs-and-kc", "yukawa"],
)
def test_the_parts_add_up_to_the_function(mcrun, jastrow, transform, cusp):
    found = mcrun(at_rest(jastrow)).table()["Kinetic"]
    assert found == pytest.approx(kinetic_energy(transform, cusp), abs=0.01)


@pytest.mark.parametrize(
    ("dropped", "kept"), [("longrange", "two-body"), ("shortrange", "k-space")]
)
def test_a_part_may_be_left_out(mcrun, dropped, kept):
    run = mcrun(at_rest(rpa(attributes=f'{dropped}="no"')), "--check")
    assert re.findall(r"Jastrow term: ([\w-]+)", run.stdout) == [kept]


def test_the_rpa_recovers_most_of_the_correlation_energy(mcrun):
    """Of 54 electrons at rs = 5: Hartree-Fock has -0.0563 Ha each, and fixed-node DMC -0.07867."""
    text = gas(SHELL.replace('"1"', '"3"') + rpa(), vmc(2, 10, walkers=8), up=27, down=27)
    assert -0.07867 < mcrun(text).mean()[0] / 54 < -0.0770


def test_both_forms_are_written_and_read_back(mcrun):
    frozen = section("linear", total_walkers=4, blocks=2, steps=8, freeze_parameters="yes")
    measure = vmc(steps=1, timestep=5, walkers=2)
    written = (mcrun(gas(SHELL + rpa(), frozen)).folder / "gas.s000.opt.xml").read_text()
    body = re.search(r"<wavefunction[^>]*>(.*)</wavefunction>", written, re.DOTALL)[1]
    body = re.sub(r"<override[^>]*>", "", body)
    again = mcrun(gas(body, measure), folder="again").table()["LocalEnergy"]
    assert again == pytest.approx(
        mcrun(gas(SHELL + rpa(), measure), folder="first").table()["LocalEnergy"]
    )


def test_zeros_start_from_the_short_ranged_part(mcrun):
    def energy(init, name):
        pairs = "".join(
            f'<correlation speciesA="u" speciesB="{other}" size="8"><coefficients id="u{other}"/>'
            "</correlation>"
            for other in "ud"
        )
        text = gas(SHELL + rpa("bspline", f'init="{init}"', pairs), vmc(steps=10, timestep=5))
        return mcrun(text, folder=name).mean()

    (zeros, error), (started, _) = energy("no", "zeros"), energy("rpa", "started")
    assert started < zeros - 5 * error


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (gas(SHELL.replace('"1"', '"2"'), section("vmc")), "holds 19 plane waves"),
        (
            gas(SHELL.replace("randomize", 'shell2="3" randomize'), section("vmc")),
            "holds 27 plane waves",
        ),
        (at_rest(rpa(), "p p n"), "p p p"),
        (at_rest(rpa(body='<correlation size="4"/>')), "has no coefficients"),
        (at_rest(rpa(body=parameters(rs=0))), "cannot be split"),
        (at_rest(rpa(body=parameters(kc=1e3))), "at most 20000 wave vectors"),
        (at_rest(rpa("bspline", body=parameters(rs=2))), "rs has no effect"),
        (at_rest(rpa().replace("Two", "One")), "for one body"),
    ],
    ids=["shell", "shell2", "slab", "coefficients", "rs", "kc", "stray", "one-body"],
)
def test_mistakes_are_refused(mcrun, text, words):
    run = mcrun(text, check=False)
    assert run.status == 2 and words in run.stderr and "input.xml:" in run.stderr
