"""Complex coefficients of determinants, against one determinant whose orbital holds the mixture."""

import shutil
import xml.etree.ElementTree as ET

import h5py
import numpy as np
import pytest
from examples import vmc
from gaussian_crystal import FILES, SET, SHORT, crystal
from xml_parts import section

# Orbital 4 becomes a phi_4 + b phi_5 for both spins, so the coefficients are those of (a + b)^2.
A, B = 0.8 * np.exp(0.4j), 0.6j
GROUND, EXCITED = "110110", "110101"
TERMS = [
    (A * A, GROUND, GROUND),
    (A * B, GROUND, EXCITED),
    (B * A, EXCITED, GROUND),
    (B * B, EXCITED, EXCITED),
]


def expanded(name, detlist, *sections, attributes=""):
    many = f'<multideterminant spo_up="mo" spo_dn="mo" {attributes}>{detlist}</multideterminant>'
    return crystal(name, *(sections or [SHORT]), determinants=SET + many)


def coefficient(c):
    return f'coeff_real="{c.real}" coeff_imag="{c.imag}"'


def as_determinants(terms, folder=None):
    rows = (f'<ci {coefficient(c)} alpha="{up}" beta="{down}"/>' for c, up, down in terms)
    return f'<detlist cutoff="0.3">{"".join(rows)}</detlist>'


def as_csfs(terms, folder):
    csfs = ""
    for group in (terms[:1], terms[1:3], terms[3:]):
        rows = "".join(f'<det coeff="2" alpha="{up}" beta="{down}"/>' for _, up, down in group)
        csfs += f"<csf {coefficient(group[0][0] / 2)}>{rows}</csf>"
    return f'<detlist type="CSF">{csfs}</detlist>'


def as_file(terms, folder):
    coefficients, *strings = zip(*terms, strict=True)
    with h5py.File(folder / "list.h5", "w") as file:
        group = file.create_group("MultiDet")
        group.update(NbDet=len(terms), Nbits=1)
        group.update(Coeff=np.real(coefficients), Coeff_imag=np.imag(coefficients))
        for spin, column in enumerate(strings):
            group[f"CI_{spin}"] = np.array([[int(text[::-1], 2)] for text in column], np.uint64)
    return f'<detlist cutoff="0.3" href="{folder}/list.h5"/>'


def with_mixed_orbital(name, folder):
    path = shutil.copy(FILES[name], folder / "mixed.h5")
    with h5py.File(path, "r+") as file:
        real, imaginary = (file[f"Super_Twist/eigenset_unsorted_0{end}"] for end in ("", "_imag"))
        rows = real[...] + 1j * imaginary[...]
        mixed = A * rows[4] + B * rows[5]
        real[4], imaginary[4] = mixed.real, mixed.imag
    single = expanded(name, as_determinants([(1.0, GROUND, GROUND)]))
    return single.replace(str(FILES[name]), str(path))


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("form", [as_determinants, as_csfs, as_file])
def test_a_complex_sum_is_one_determinant_of_a_mixed_orbital(mcrun, tmp_path, name, form):
    run = mcrun(expanded(name, form(TERMS, tmp_path)), folder="sum")
    expected = mcrun(with_mixed_orbital(name, tmp_path), folder="mixed").table()["LocalEnergy"]
    assert "complex coefficients of 4 determinants" in run.stdout
    assert run.table()["LocalEnergy"] == pytest.approx(expected, abs=1e-8)


def test_both_parts_are_optimised_and_written(mcrun):
    """The orbitals are Hartree-Fock's, so the best single excitations are small."""
    passes = section("linear", total_walkers=32, blocks=8, steps=16, timestep=0.6)
    start = as_determinants([(1.0, GROUND, GROUND), (0.5 + 0.5j, GROUND, EXCITED)])
    sections = f'<loop max="5">{passes}</loop>', vmc(1, 0.6)
    run = mcrun(expanded("complex", start, *sections, attributes='optimize="yes"'))
    with h5py.File(run.folder / "crystal.s004.vp.h5") as file:
        names = list(file["name_value_lists/parameter_names"].asstr())
        best = complex(*file["name_value_lists/parameter_values"])
    assert names == ["CIcoeff_1", "CIcoeff_1_imag"]
    assert abs(best) < 0.2
    written = ET.parse(run.folder / "crystal.s004.opt.xml").findall(".//ci")
    found = [complex(float(ci.get("coeff")), float(ci.get("coeff_imag"))) for ci in written]
    assert found == [1, best]
