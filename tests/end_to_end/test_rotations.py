"""Optimised orbitals: where they end, QMCPACK's forms of them, and their use in later runs."""

import re
import shutil
from itertools import combinations

import h5py
import numpy as np
import pytest
from examples import INPUTS
from helium_input import bits, dmc, helium, vmc
from launcher import mpirun, needs_mpi
from molecules import SHORT_VMC, lay_out, molecule, pyscf_library
from test_optimised_states import OPEN_SHELL, SINGLET, excited
from test_optimiser import BAD_INPUT, STOPPED, automatic, including, loop, optimiser
from xml_parts import numbers, section

EXPONENTS = np.array([1.45363, 2.91093, 0.8])
DIFFUSE = np.array([1.6875, 3.0, 0.9, 0.45, 0.22, 0.11, 0.05, 0.025])
HARTREE_FOCK = -2.86167
SHORT = vmc(blocks=2, steps=3, total_walkers=4)
DETERMINANTS = '<determinant sposet="{}"/><determinant sposet="{}"/>'


def overlap(exponents):
    return (2 * np.sqrt(np.outer(exponents, exponents)) / np.add.outer(exponents, exponents)) ** 3


def orthonormal(exponents):
    """The first row is the first function alone."""
    return np.linalg.inv(np.linalg.cholesky(overlap(exponents)))


ROWS = orthonormal(EXPONENTS)


def orbitals(name="orbital", rows=ROWS, size=3, attributes="", inside=""):
    coefficients = f'<coefficient size="{len(rows)}">{numbers(rows)}</coefficient>'
    return f'<sposet name="{name}" size="{size}" {attributes}>{coefficients}{inside}</sposet>'


def rotated(inside="", name="orbital"):
    return f'<rotated_sposet name="{name}">{orbitals("base")}{inside}</rotated_sposet>'


def atom(sets, *sections, names=("orbital", "orbital"), extra="", exponents=EXPONENTS, **project):
    """Helium in Slater functions, with no Jastrow factor."""
    shells = "".join(
        f'<basisGroup rid="s{k}" l="0" type="Slater">'
        f'<radfunc n="1" exponent="{exponent}"/></basisGroup>'
        for k, exponent in enumerate(exponents)
    )
    text = re.sub("<basisGroup.*</basisGroup>", shells, helium(*sections, **project))
    text = re.sub("<sposet .*</sposet>", sets, text)
    text = re.sub(r"(<determinant .*/>\s*){2}", DETERMINANTS.format(*names), text)
    return text.replace("</wavef", f"{extra}</wavef")


def turned(angles, rows=ROWS):
    """The rows after QMCPACK's rotation, whose angles add the later orbital to the earlier."""
    kappa = np.zeros_like(rows)
    for (p, q), angle in zip(combinations(range(len(rows)), 2), angles, strict=False):
        kappa[q, p], kappa[p, q] = angle, -angle
    values, vectors = np.linalg.eig(kappa)
    return ((vectors * np.exp(values)) @ np.linalg.inv(vectors)).real.T @ rows


def exact_energy(row, exponents=EXPONENTS):
    """Of two electrons in one orbital, from the integrals of 1s Slater functions."""
    sums, density = np.add.outer(exponents, exponents), np.outer(row, row) * overlap(exponents)
    one = (density * (np.outer(exponents, exponents) / 2 - sums)).sum()
    a, b = sums.reshape(-1, 1), sums.reshape(1, -1)
    repulsion = a * b * (a * a + 3 * a * b + b * b) / (2 * (a + b) ** 3)
    return 2 * one + density.ravel() @ repulsion @ density.ravel()


def stored(run, name="orbital", series=0):
    (path,) = run.folder.glob(f"*.s{series:03d}.vp.h5")
    with h5py.File(path) as file:
        return file[f"RotatedSPOs/rotation_global/rotation_global_{name}"][()]


def assert_same_samples(one, other):
    assert one.table()["LocalEnergy"] == pytest.approx(other.table()["LocalEnergy"], abs=1e-8)


def refusal(mcrun, text, folder="run"):
    run = mcrun(text, "--check", check=False, folder=folder)
    assert run.status == BAD_INPUT
    return run.stderr


def test_with_no_jastrow_factor_the_orbital_becomes_that_of_hartree_fock(mcrun):
    """The last passes take their samples in several rounds."""
    assert exact_energy(ROWS[0]) > HARTREE_FOCK + 0.06
    run = mcrun(atom(orbitals(size=1), automatic(vary="orbitals", samples=40000)))
    assert "2 of them are angles" in run.stdout
    assert exact_energy(turned(stored(run))[0]) == pytest.approx(HARTREE_FOCK, abs=5e-4)


def diffuse_excesses(mcrun, seed, *sections):
    """Over Hartree-Fock, exactly: at the start, which is 14 mHa above, and after each series."""
    rows = orthonormal(DIFFUSE)
    run = mcrun(atom(orbitals(rows=rows, size=1), *sections, exponents=DIFFUSE, seed=seed))
    count = len(list(run.folder.glob("*.vp.h5")))
    ends = [turned(stored(run, series=series), rows) for series in range(count)]
    return run, [exact_energy(one[0], DIFFUSE) - HARTREE_FOCK for one in (rows, *ends)]


@pytest.mark.parametrize("seed", range(1, 5))
def test_functions_that_reach_far_beyond_the_samples_do_no_harm(mcrun, seed):
    """A section ends above neither its start nor any pass, and a second one keeps the result."""
    run, (start, *ends) = diffuse_excesses(
        mcrun, seed, *2 * [automatic(vary="orbitals", samples=16384)]
    )
    assert max(ends) < start / 10
    for series in range(2):
        passes, _ = optimiser(run, series)
        energy, error = passes["energy"], passes["energy_error"]
        assert (energy[-1] < energy + 4 * np.hypot(error, error[-1])).all()


def test_nor_do_they_in_reconfiguration(mcrun):
    passes = loop(8, vary="orbitals", MinMethod="sr_cg", sr_tau=0.1, samples=4096)
    _, excesses = diffuse_excesses(mcrun, 3, passes)
    assert excesses[-1] < excesses[0] / 2


def test_reconfiguration_turns_the_orbitals_too(mcrun):
    run = mcrun(atom(rotated(), loop(8, MinMethod="sr_cg", sr_tau=0.1, samples=4096)))
    assert exact_energy(turned(stored(run, series=7))[0]) < HARTREE_FOCK + 0.02  # from 0.066


@pytest.mark.parametrize(
    "sets",
    [
        rotated("<opt_vars>0.2 -0.3</opt_vars>"),
        orbitals(attributes='optimize="yes"', inside="<opt_vars>0.2 -0.3</opt_vars>"),
    ],
)
def test_given_angles_turn_the_orbitals(mcrun, sets):
    expected = mcrun(atom(orbitals(rows=turned([0.2, -0.3])), SHORT), folder="plain")
    assert_same_samples(mcrun(atom(sets, SHORT)), expected)


def write_as_qmcpack(folder, angles, name="orbital"):
    with h5py.File(folder / "x.vp.h5", "w") as file:
        names = [f"{name}_orb_rot_0000_000{q}_r".encode() for q in (1, 2)]
        file["name_value_lists/parameter_names"] = np.array(names, object)
        file["name_value_lists/parameter_values"] = [0.7, 0.8]
        file[f"RotatedSPOs/rotation_params/rotation_params_{name}"] = [0.7, 0.8]
        file[f"RotatedSPOs/rotation_global/rotation_global_{name}"] = angles
    return f'<override_variational_parameters href="{folder}/x.vp.h5"/>'


def test_a_file_of_qmcpack_replaces_the_given_angles(mcrun, tmp_path):
    extra = write_as_qmcpack(tmp_path, [0.2, -0.3, 0.4])
    run = mcrun(atom(rotated("<opt_vars>1 1</opt_vars>"), SHORT, extra=extra))
    expected = mcrun(atom(orbitals(rows=turned([0.2, -0.3, 0.4])), SHORT), folder="plain")
    assert_same_samples(run, expected)
    assert "skipped" not in run.stdout
    assert "is not used" in mcrun(atom(orbitals(), SHORT, extra=extra), "--check").stdout


def test_rotations_that_cannot_be_meant_are_refused(mcrun, tmp_path):
    short, other = [0.1], tmp_path / "other"
    other.mkdir()
    cases = {
        "h5 has 1 angles": atom(rotated(), SHORT, extra=write_as_qmcpack(tmp_path, short)),
        'none for "orbital"': atom(rotated(), SHORT, extra=write_as_qmcpack(other, short, "up")),
        "<opt_vars> has 1 angles": atom(rotated("<opt_vars>1</opt_vars>"), SHORT),
        "no effect here": atom(orbitals(inside="<opt_vars>1 1</opt_vars>"), SHORT),
        "only 3 are available": atom(orbitals(attributes='optimize="yes" spare="1"'), SHORT),
        "no empty one": helium(automatic(vary="orbitals")),
        "vary names jastrow": atom(orbitals(), automatic(vary="orbitals, jastrow")),
        'vary has "nodes"': atom(orbitals(), automatic(vary="nodes")),
    }
    for words, text in cases.items():
        assert re.search(rf"input.xml:\d+: .*{words}", refusal(mcrun, text))


def test_a_rotated_set_is_optimised_unasked_and_each_has_its_own_angles(mcrun):
    sets = rotated(name="up") + rotated(name="down")
    run = mcrun(atom(sets, loop(1), names=("up", "down")))
    assert "4 of them are angles" in run.stdout
    assert np.abs(stored(run, "up") - stored(run, "down")).max() > 1e-6
    only = mcrun(atom(sets, loop(1, variational_subset="up"), names=("up", "down")), folder="up")
    assert stored(only, "up").any() and not stored(only, "down").any()


def test_a_set_that_is_written_twice_stays_one_also_in_opt_xml(mcrun):
    sets, names = orbitals("up", size=1) + orbitals("down", size=1), ("up", "down")
    first = mcrun(atom(sets, loop(1, vary="orbitals"), names=names))
    expected = mcrun(atom(orbitals(rows=turned(stored(first, "up"))), SHORT), folder="plain")
    later = including(atom(sets, SHORT, name="later"), first.folder / "he.s000.opt.xml")
    assert_same_samples(mcrun(later, folder="later"), expected)
    mcrun(atom(sets, loop(1, vary="orbitals"), names=names, seed=12))
    older = later.replace("he.s000.opt.xml", "he.s000.opt.xml.bak1")
    assert "has been replaced" in refusal(mcrun, older, "later")


def test_an_excited_state_stays_one_while_its_orbitals_turn(mcrun):
    terms = [(c, a + "0", b + "0") for c, a, b in OPEN_SHELL]
    both = automatic(vary="jastrow determinants orbitals", samples=4096)
    run = mcrun(excited(terms, both, orbitals="1 0.01 0 -0.3 1 0 0.1 -1 1"))
    assert "2 of them are angles" in run.stdout
    assert optimiser(run)[0]["energy"][-1] == pytest.approx(SINGLET, abs=0.02)


def test_an_excited_determinant_does_not_fall_into_its_hole(mcrun):
    """The second orbital alone lies 2 Ha above the first, and an occupation leaves that empty."""
    sets = orbitals(
        rows=turned([0.1]), size=1, inside='<occupation mode="excited">-1 3</occupation>'
    )
    run = mcrun(atom(sets, automatic(vary="orbitals", samples=4096)))
    assert optimiser(run)[0]["energy"][-1] > -2
    assert 'size="1" spare="2"' in (run.folder / "he.s000.opt.xml").read_text()


BRIEF = automatic(vary="orbitals jastrow", samples=2048)


def test_a_later_run_of_a_molecule_takes_the_orbitals_from_opt_xml(mcrun, tmp_path):
    """Lithium hydride has bare nuclei, so its cusps turn with it."""
    lay_out(tmp_path / "run")
    named = '<simulation><project id="{}"/><random seed="3"/>'.format
    assert stored(mcrun(molecule(BRIEF).replace("<simulation>", named("a"))), "spo-up").any()
    later = molecule('<include href="a.s000.opt.xml"/>', SHORT_VMC)
    run = mcrun(later.replace("<simulation>", named("b")))
    assert (
        "Reusing the orbitals in a.orbitals.h5" in run.stdout and "is rotated as in" in run.stdout
    )
    full = mcrun(later.replace("<simulation>", named("c")), "--expand").stdout
    again = mcrun(full).table(prefix="c")["LocalEnergy"]
    assert again == pytest.approx(run.table(prefix="b")["LocalEnergy"], abs=1e-8)
    assert "only the Jastrow" in mcrun(molecule(SHORT_VMC, jastrow="a.s000.opt.xml")).stdout
    lda = molecule('<include href="a.s000.opt.xml"/>', SHORT_VMC, method="lda")
    assert "made for other orbitals" in mcrun(lda, check=False).stderr
    (tmp_path / "run" / "lih.xyz").write_text("2\n\nLi 0 0 0\nH 1.3 -0.8 0.4\n")
    other = mcrun(later.replace("<simulation>", named("d")), check=False)
    assert other.status == BAD_INPUT and "made for other orbitals" in other.stderr


def test_a_rotation_of_a_singlet_is_refused_for_the_triplet(mcrun):
    atoms = {"inside": "H 0 0 0\nH 0 0 2", "xyz": None, "units": "bohr", "basis": "6-31g"}
    first = molecule(BRIEF, **atoms).replace("<simulation>", '<simulation><project id="a"/>')
    mcrun(first, "--seed", 1, env=pyscf_library())
    later = molecule('<include href="a.s000.opt.xml"/>', SHORT_VMC, spin=2, **atoms)
    run = mcrun(later, check=False, env=pyscf_library())
    assert run.status == BAD_INPUT and "optimised for another spin" in run.stderr


def test_orbitals_that_were_optimised_alone_serve_a_later_run(mcrun, tmp_path):
    lay_out(tmp_path / "run")
    plain = {"jastrow": "none", "method": "lda"}
    first = molecule(automatic(vary="orbitals", samples=4096), **plain)
    run = mcrun(first.replace("<simulation>", '<simulation><project id="a"/><random seed="3"/>'))
    assert stored(run, "spo-up").any()
    later = molecule('<include href="a.s000.opt.xml"/>', SHORT_VMC, **plain)
    assert "is rotated as in" in mcrun(later).stdout
    for file in (tmp_path / "run").glob("*.orbitals.h5"):
        file.unlink()
    assert "stand in for the orbitals" in mcrun(later, "--check").stdout
    assert "is rotated as in" in mcrun(later).stdout


def test_the_linear_form_of_the_cusps_is_the_fitted_one(mcrun, tmp_path):
    """A frozen section leaves the orbitals as they are, and the walkers hardly differ."""
    lay_out(tmp_path / "run")
    frozen = [
        loop(1, samples=256, freeze_parameters="yes", vary=v) for v in ("jastrow", "orbitals")
    ]
    plain, linear = (mcrun(molecule(frozen[0], second), "--seed", 1).table() for second in frozen)
    assert linear["LocalEnergy"] == pytest.approx(plain["LocalEnergy"], abs=1e-4)


def test_a_run_that_stops_after_every_pass_equals_an_unbroken_one(mcrun):
    sections = automatic(vary="orbitals", samples=20000), dmc(blocks=2, steps=4)
    for _ in range(30):
        run = mcrun(atom(orbitals(), *sections, max_seconds=1e-6), "--resume", check=False)
        if run.status != STOPPED:
            break
    unbroken = mcrun(atom(orbitals(), *sections), folder="unbroken")
    assert run.status == 0 and bits(run) == bits(unbroken)
    assert list(stored(run)) == list(stored(unbroken))


def test_a_resumed_run_may_gain_a_section_that_varies_the_orbitals(mcrun, tmp_path):
    lay_out(tmp_path / "run")
    first = loop(1, samples=512, blocks=1)
    mcrun(molecule(first), "--seed", 1)
    run = mcrun(molecule(first, BRIEF), "--resume")
    assert "Resuming" in run.stdout and stored(run, "spo-up", 1).any()


@needs_mpi
def test_three_ranks_find_the_angles_of_one(mcrun):
    text = atom(orbitals(), automatic(vary="orbitals", samples=20000, total_walkers=16))
    three = mcrun(text, folder="three", launcher=mpirun(3))
    assert stored(three) == pytest.approx(stored(mcrun(text)), abs=1e-7)


def spoil(source, target, angle):
    """Each k-point gains a band of higher kinetic energy, and its lowest is mixed with that."""
    shutil.copyfile(source, target)
    with h5py.File(target, "r+") as file:
        reciprocal = 2 * np.pi * np.linalg.inv(file["supercell/primitive_vectors"]).T
        waves = file["electrons/kpoint_0/gvectors"][()]
        for k in range(int(file["electrons/number_of_kpoints"][0])):
            point = file[f"electrons/kpoint_{k}"]
            spin, q = point["spin_0"], (waves + point["reduced_k"][()]) @ reciprocal
            bands = np.array([spin[f"state_{b}/psi_g"][()] @ [1, 1j] for b in range(4)])
            extra = bands[0] * (q**2).sum(axis=1) * np.exp(-(q**2).sum(axis=1) / 8)
            extra -= bands.conj() @ extra @ bands
            extra /= np.linalg.norm(extra)
            cosine, sine, levels = np.cos(angle), np.sin(angle), spin["eigenvalues"][()]
            spin["state_0/psi_g"][...] = (
                (cosine * bands[0] + sine * extra).view(float).reshape(-1, 2)
            )
            spin["state_4/psi_g"] = (cosine * extra - sine * bands[0]).view(float).reshape(-1, 2)
            del spin["eigenvalues"]
            spin["eigenvalues"], spin["number_of_states"][...] = [*levels, 9], 5
    return target


def crystal(file, attributes, *sections):
    carbon = f'<element name="C" pseudopotential="{INPUTS}/diamond/C.ccECP.xml"/>'
    usual = 'meshfactor="0.6" hybridrep="no" finite_size="no" MPC="no"'
    cell = f'<crystal orbitals="{file}" {usual} {attributes}>{carbon}</crystal>'
    return f'<simulation><random seed="1"/>{cell}{"".join(sections)}</simulation>'


@pytest.mark.parametrize(
    ("name", "cell", "angles"),
    [("diamond-2x2x2.h5", 'tiling="2 1 1"', 8), ("diamond-twist.h5", "", 8)],
    ids=["real", "complex"],
)
def test_spoilt_bands_are_mended_within_their_k_points(mcrun, tmp_path, name, cell, angles):
    file = spoil(INPUTS / "diamond" / name, tmp_path / "bands.h5", 0.5)
    passes = loop(4, vary="orbitals", samples=1024, blocks=1, shift_s=0.2, timestep=0.5)
    run = mcrun(crystal(file, f'{cell} jastrow="none"', passes))
    assert f"{angles} of them are angles" in run.stdout
    mixing = np.linalg.norm(stored(run, "spo-up", 3).reshape(-1, 2), axis=1)
    found = np.sort(mixing)[-(2 if cell else 1) :]
    assert found == pytest.approx(0.5, abs=0.15)
    include = f'<include href="{next(run.folder.glob("*.s003.opt.xml"))}"/>'
    step = section("vmc", total_walkers=1, warmupSteps=0, blocks=1, steps=1)
    assert "is rotated as in" in mcrun(crystal(file, cell, include, step), folder="later").stdout
    twists = crystal(file, cell, "<twists/>", passes, step)
    assert "holds for one twist" in refusal(mcrun, twists, "later")
