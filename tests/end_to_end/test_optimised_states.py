"""The optimiser keeps the state that it was given, and digs no holes where it has no samples."""

import re
from itertools import combinations, product

import pytest
from molecules import molecule, pyscf_library
from test_optimiser import BACKED_OFF, BAD_INPUT, atom, automatic, loop, optimiser

# Helium's 1s2s singlet. The triplet lies at -2.175 Ha, and the ground state at -2.904.
SINGLET = -2.145974
SHELL = '<basisGroup rid="t{0}" l="0" type="Slater"><radfunc n="2" exponent="{0}"/></basisGroup>'


def excited(terms, *sections, orbitals="1 0.01 -0.3 1", **options):
    size = len(terms[0][1])
    lines = "".join(f'<ci coeff="{c}" alpha="{a}" beta="{b}"/>' for c, a, b in terms)
    expansion = f"""<multideterminant optimize="yes" spo_up="orbital" spo_dn="orbital">
        <detlist size="{len(terms)}" type="DETS" nca="0" ncb="0" nea="1" neb="1" nstates="{size}">
        {lines}</detlist></multideterminant>"""
    coefficients = f'<coefficient size="{size}">{orbitals}</coefficient>'
    shells = "".join(SHELL.format(0.55 * 1.5**k) for k in range(size - 1))
    text = atom(*sections, **options).replace("</atomicBasisSet>", f"{shells}</atomicBasisSet>")
    sposet = f'<sposet name="orbital" size="{size}">{coefficients}</sposet>'
    text = re.sub("<sposet .*</sposet>", sposet, text, flags=re.DOTALL)
    return re.sub("<slaterdet.*</slaterdeterminant>", expansion, text, flags=re.DOTALL)


OPEN_SHELL = [(0.02, "10", "10"), (0.7, "10", "01"), (0.7, "01", "10")]


@pytest.mark.parametrize("section", [automatic(samples=4096), loop(6, timestep=0.5)])
def test_an_excited_singlet_becomes_neither_the_ground_state_nor_the_triplet(mcrun, section):
    run = mcrun(excited(OPEN_SHELL, section))
    last = len(list(run.folder.glob("*.scalar.dat"))) - 1
    passes, values = optimiser(run, last)
    assert passes["energy"][-1] == pytest.approx(SINGLET, abs=0.025)
    assert values["CIcoeff_1"] == values["CIcoeff_2"]


def test_reconfiguration_refuses_an_excited_state(mcrun):
    run = mcrun(excited(OPEN_SHELL, loop(1, MinMethod="sr_cg")), check=False)
    assert run.status == BAD_INPUT
    assert re.search(r"input.xml:\d+: .*ground state", run.stderr)


def test_a_long_expansion_is_tied_in_bands_to_fit_the_linear_method(mcrun):
    size = 46
    strings = ["0" * k + "1" + "0" * (size - 1 - k) for k in range(size)]
    pairs = enumerate(combinations(strings, 2), start=1)
    terms = [(1 / k, *pair[::turn]) for (k, pair), turn in product(pairs, (1, -1))]
    orbitals = " ".join(f"1 {' '.join(string[1:])}" for string in strings)
    run = mcrun(excited(terms, automatic(), orbitals=orbitals), "--check")
    count = re.search(r"parameters: (\d+), by the linear method", run.stdout)
    assert 968 < int(count[1]) <= 1000


STRETCHED = """<simulation><random seed="{}"/>
  <molecule units="bohr" basis="basis.nw" spin="0">H 0 0 0
    H 0 0 10</molecule>{}</simulation>"""
HYDROGEN = "BASIS\nH S\n13.01 0.019685\n1.962 0.137977\n0.4446 0.478148\n0.122 0.50124\nEND\n"


@pytest.mark.parametrize("seed", [1, 2])
def test_a_stretched_bond_loses_its_ionic_terms_and_does_not_run_away(mcrun, tmp_path, seed):
    (tmp_path / "run").mkdir(exist_ok=True)
    (tmp_path / "run" / "basis.nw").write_text(HYDROGEN)
    passes, _ = optimiser(mcrun(STRETCHED.format(seed, automatic(samples=8192))))
    assert passes["energy"][-1] == pytest.approx(-1, abs=0.03)
    assert passes["variance"][passes["outcome"] != BACKED_OFF].max() < 1


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize(
    ("atoms", "charge", "name", "bound"),
    [
        ("Na 0 0 0\nNa 0 0 5.8", 0, "JS_Na_17", 2),
        ("Sn 0 0 0", 0, "JS_Sn_39", 2),
        ("Li 0 0 0\nH 0 0 3", 0, "JS_Li_17", 2),
        ("Na 0 0 0\nH 0 0 3.6", -1, "JS_H_11", 20),
    ],
    ids=["sodium", "tin", "lithium", "hydride"],
)
def test_no_hole_is_dug_where_no_pair_meets_at_an_ion(mcrun, atoms, charge, name, bound, seed):
    """Within its bound, the coefficient changes ln Psi by at most 2 for a pair near that ion."""
    sets = {"xyz": None, "units": "bohr", "basis": "ccecp-cc-pvdz", "pseudopotential": "ccecp"}
    text = molecule(automatic(samples=4096), inside=atoms, charge=charge, **sets)
    run = mcrun(text, "--seed", seed, env=pyscf_library())
    assert abs(optimiser(run)[1][name]) < bound
