"""Seven hydrogen atoms with PySCF's 100 determinants, in every form that an input can give them."""

import re
import shutil

import h5py
import numpy as np
import pytest
from examples import INPUTS, SIGMAS, assert_agrees, vmc
from launcher import mpirun, needs_mpi
from xml_parts import electrons, hamiltonian, numbers, section

CASCI = INPUTS.parent / "tests" / "orbitals" / "data" / "casci.h5"
with h5py.File(CASCI) as stored:
    POSITIONS = numbers(stored["atoms/positions"])
    ENERGY, HARTREE_FOCK = stored["pyscf/energies"][0], stored["pyscf/hartree_fock"][0]
    COEFFICIENTS = stored["MultiDet/Coeff"][...]
    WORDS = np.hstack([stored["MultiDet/CI_0"], stored["MultiDet/CI_1"]]).tolist()

FROM_FILE = f'<detlist size="100" href="{CASCI}"/>'
SHORT = section("vmc", total_walkers=4, blocks=2, steps=3, timestep=0.5)


def chain(detlist=FROM_FILE, qmc=SHORT, orbitals=CASCI, extra=""):
    return f"""<simulation>
  <project id="chain"><parameter name="driver_version">batched</parameter></project>
  <random seed="1"/>
  <qmcsystem>
    <particleset name="ion0"><group name="H" size="7">
      <parameter name="charge">1</parameter>
      <attrib name="position" datatype="posArray">{POSITIONS}</attrib>
    </group></particleset>
    {electrons(4, 3)}
    <wavefunction name="psi0" target="e">
      <determinantset type="MolecularOrbital" source="ion0" href="{orbitals}">
        <sposet name="mo"><coefficient spindataset="0"/></sposet>
        <multideterminant optimize="yes" spo_up="mo" spo_dn="mo">{detlist}</multideterminant>
      </determinantset>
      {extra}
    </wavefunction>
    {hamiltonian(H=INPUTS / "water" / "H.ccECP.xml")}
  </qmcsystem>
  {qmc}
</simulation>
"""


def strings(words, core=0):
    up, down = (f"{word:06b}"[::-1][core:] for word in words)
    return f'alpha="{up}" beta="{down}"'


def listed(coefficients):
    rows = (
        f'<ci coeff="{c}" {strings(words)}/>' for c, words in zip(coefficients, WORDS, strict=True)
    )
    return f"<detlist>{''.join(rows)}</detlist>"


def assert_same_samples(mcrun, one, other):
    first, second = (mcrun(text).table()["LocalEnergy"] for text in (one, other))
    assert first == pytest.approx(second, abs=1e-8)


def changed_copy(folder, datasets):
    """A value of None removes a dataset."""
    path = shutil.copy(CASCI, folder / "changed.h5")
    with h5py.File(path, "a") as file:
        for name, value in datasets.items():
            file.pop(name, None)
            if value is not None:
                file[name] = value
    return path


def test_vmc_gives_the_casci_energy(mcrun):
    # The error must be small enough to tell the expansion from its first determinant.
    largest_error = (HARTREE_FOCK - ENERGY) / (2 * SIGMAS)
    assert_agrees(mcrun(chain(qmc=vmc(160, 0.8))).mean(), ENERGY, largest_error)


def test_ext_level_picks_a_state(mcrun):
    with h5py.File(CASCI) as file:
        expected = listed(file["MultiDet/Coeff_1"][...])
    assert_same_samples(mcrun, chain(FROM_FILE.replace("/>", ' ext_level="1"/>')), chain(expected))


def test_determinants_in_xml_with_a_cutoff(mcrun):
    kept = np.where(abs(COEFFICIENTS) < 0.03, 0, COEFFICIENTS)
    for detlist in (FROM_FILE, listed(COEFFICIENTS)):
        cut = detlist.replace("<detlist", '<detlist cutoff="0.03"')
        assert_same_samples(mcrun, chain(cut), chain(listed(kept)))


def test_csfs_above_a_core(mcrun):
    csfs = ""
    for first in range(0, len(WORDS), 4):
        scale = first - 50
        terms = (
            f'<det coeff="{COEFFICIENTS[k] / scale}" {strings(WORDS[k], core=1)}/>'
            for k in range(first, first + 4)
        )
        csfs += f'<csf coeff="{scale}">{"".join(terms)}</csf>'
    detlist = f'<detlist type="CSF" size="25" nc0="1" nc1="1" ne0="3" ne1="2">{csfs}</detlist>'
    assert_same_samples(mcrun, chain(detlist), chain())


def test_one_term_is_a_slater_determinant(mcrun):
    one = chain(f'<detlist><ci coeff="-2" {strings(WORDS[0])}/></detlist>')
    slater = "<slaterdeterminant>" + '<determinant sposet="mo"/>' * 2 + "</slaterdeterminant>"
    assert_same_samples(mcrun, one, re.sub("<multideterminant.*</multideterminant>", slater, one))


@pytest.mark.parametrize("integer", [np.int64, np.uint64])
def test_orbitals_scattered_over_three_words(mcrun, tmp_path, integer):
    """The other orbitals are zero, so they must be left out."""
    places = [2, 63, 64, 100, 127, 129]
    with h5py.File(CASCI) as file:
        given = file["Super_Twist/eigenset_0"][...]
    rows = np.zeros((130, given.shape[1]))
    rows[places] = given
    bits = np.zeros((2, len(WORDS), 192), dtype=np.uint8)
    bits[..., places] = np.array(WORDS).T[..., None] >> np.arange(6) & 1
    up, down = np.packbits(bits, axis=-1, bitorder="little").view(integer)
    datasets = {"Nbits": 3, "CI_0": None, "CI_1": None, "CI_Alpha": up, "CI_Beta": down}
    datasets = {f"MultiDet/{name}": value for name, value in datasets.items()}
    path = changed_copy(
        tmp_path, datasets | {"Super_Twist/eigenset_0": rows, "Super_Twist/eigenval_0": None}
    )
    assert_same_samples(mcrun, chain(f'<detlist href="{path}"/>', orbitals=path), chain())


def test_opt_coeffs_replace_the_second_and_later(mcrun, tmp_path):
    path = changed_copy(tmp_path, {"MultiDet/NbDet": 2, "MultiDet/Coeff": [0.2, -0.3]})
    expected = listed([COEFFICIENTS[0], 0.2, -0.3, *COEFFICIENTS[3:]])
    detlist = FROM_FILE.replace("/>", f' opt_coeffs="{path}"/>')
    assert_same_samples(mcrun, chain(detlist), chain(expected))


def overriding(folder, value, kind=object):
    with h5py.File(folder / "x.vp.h5", "w") as file:
        file["name_value_lists/parameter_names"] = np.array([b"CIcoeff_12", b"CIcoeff_1"], kind)
        file["name_value_lists/parameter_values"] = [value, COEFFICIENTS[1]]
    return f'<override_variational_parameters href="{folder}/x.vp.h5"/>'


@pytest.mark.parametrize("kind", [object, "S10"])
def test_a_parameter_file_overrides_by_name(mcrun, tmp_path, kind):
    expected = listed([*COEFFICIENTS[:12], 0.3, *COEFFICIENTS[13:]])
    assert_same_samples(mcrun, chain(extra=overriding(tmp_path, 0.3, kind)), chain(expected))


def test_a_stored_rotation_of_orbitals_is_not_dropped(mcrun, tmp_path):
    text = chain(extra=overriding(tmp_path, 0.3))
    with h5py.File(tmp_path / "x.vp.h5", "a") as file:
        file["RotatedSPOs/rotation_global/rotation_global_up"] = [0.1]
    mcrun(text, "--check")
    run = mcrun(text.replace("<sposet ", '<sposet optimize="yes" '), "--check", check=False)
    assert run.status == 2 and "rotations, but none for" in run.stderr


def test_a_run_is_not_resumed_with_other_parameters(mcrun, tmp_path):
    text = chain(extra=overriding(tmp_path, 0.3))
    mcrun(text)
    overriding(tmp_path, 0.4)
    run = mcrun(text, "--resume", check=False)
    assert run.status != 0 and "x.vp.h5" in run.stderr


@needs_mpi
def test_every_rank_has_the_expansion(mcrun, tmp_path):
    text = chain(extra=overriding(tmp_path, 0.3))
    shared = mcrun(text, launcher=mpirun(2), folder="ranks").table()["LocalEnergy"]
    assert list(shared) == list(mcrun(text).table()["LocalEnergy"])


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("NbDet", 99, "expected the list's size, 100"),
        ("Coeff", [1.0], "expected 1 x 100"),
        ("Coeff", [np.nan] * 100, "expected finite"),
        ("Coeff_imag", [0.1] * 100, "complex coefficients .* in an open cell"),
        ("CI_1", [[15]] * 100, "row 0 of /MultiDet/CI_1 occupies 4 orbitals; expected 3"),
        ("CI_1", [[67]] * 100, "has size 6; expected at least 7"),
        ("CI_0", None, "CI_0 is missing"),
    ],
)
def test_a_faulty_list_is_refused(mcrun, tmp_path, name, value, words):
    path = changed_copy(tmp_path, {f"MultiDet/{name}": value})
    run = mcrun(chain(f'<detlist size="100" href="{path}"/>'), check=False)
    assert run.status != 0
    assert re.search(rf"input\.xml:\d+: .*{words}", run.stderr)
