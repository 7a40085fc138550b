"""A periodic mean field from PySCF, as a full input with a file of orbitals for each twist."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyscf import gto
from pyscf.pbc.tools import super_cell

from ..elements import Element, parameters
from ..errors import InputError
from .checks import is_of_kind
from .datasets import Array, Datasets, band_datasets, species_names, twist_datasets, unfolded_rows
from .imported import Imported, signature_of
from .molecules import refuse_settled, spin_occupations
from .potentials import bare_entry, potentials_of

SAME_WITHIN = 1e-6  # of a reciprocal vector
PADDING = 1e20  # PySCF gives a higher energy to the bands that stand for dependent functions


@dataclass(frozen=True)
class Bands:
    """One spin's, or both spins' if restricted. Each list has an item for each k-point."""

    coefficients: Sequence[Array]
    energies: Sequence[Array]
    occupations: Sequence[Array]


def _classes(points: Array) -> list[list[int]]:
    """The indices of the points, in groups that differ by whole numbers."""
    groups: list[list[int]] = []
    for index, point in enumerate(points):
        for group in groups:
            offset = point - points[group[0]]
            if np.abs(offset - np.rint(offset)).max() < SAME_WITHIN:
                group.append(index)
                break
        else:
            groups.append([index])
    return groups


def _twists(reduced: Array, tiling: Sequence[int] | None) -> tuple[list[int], list[list[int]]]:
    """The tiling, and the k-points of each twist."""
    mesh = [len(_classes(reduced[:, [axis]])) for axis in range(3)]
    regular = len(_classes(reduced * mesh)) == 1
    if not regular or not len(reduced) == len(_classes(reduced)) == np.prod(mesh):
        raise InputError("the k-points are no regular mesh; expected those of cell.make_kpts")
    copies = list(mesh if tiling is None else tiling)
    divisors = [[n for n in range(1, size + 1) if size % n == 0] for size in mesh]
    if len(copies) != 3 or any(n not in own for n, own in zip(copies, divisors, strict=True)):
        raise InputError(f"the tiling is {copies}; expected three divisors of the k-points' {mesh}")
    return [int(n) for n in copies], _classes(reduced * copies)


def _bands(field: Any) -> tuple[list[Bands], list[float]]:
    """The sets of orbitals, and the up and down electrons of all k-points."""

    def listed(*values: Any) -> Bands:
        return Bands(*(value if is_of_kind(field, "KSCF") else [value] for value in values))

    solution = field.mo_coeff, field.mo_energy, field.mo_occ
    if is_of_kind(field, "UHF", "KUHF"):
        sets = [listed(*(value[spin] for value in solution)) for spin in (0, 1)]
        sets.sort(key=lambda bands: -round(np.concatenate(bands.occupations).sum(), 3))
        return sets, [np.concatenate(bands.occupations).sum() for bands in sets]
    bands = listed(*solution)
    return [bands], [own.sum() for own in spin_occupations(field, np.hstack(bands.occupations))]


def _fullest(bands: Bands, members: Sequence[int], count: int | None) -> list[tuple[int, int]]:
    """Pairs of a k-point and a band. Empty ones follow: a few for a grand-canonical average, or
    with no count all of them, for a section that varies the orbitals."""
    levels = sorted(
        (-round(float(filling), 6), energy, k, band)
        for k in members
        for band, (filling, energy) in enumerate(
            zip(bands.occupations[k], bands.energies[k], strict=True)
        )
        if energy < PADDING
    )
    return [
        (k, band) for *_, k, band in levels[: None if count is None else count + 4 * len(members)]
    ]


def _particles(supercell: gto.Mole, electrons: Sequence[int]) -> list[Element]:
    each = species_names(supercell)
    groups = []
    for name in dict.fromkeys(each):
        atom = each.index(name)
        number = gto.charge(supercell.atom_pure_symbol(atom)) or None
        facts = parameters(charge=supercell.atom_charge(atom), atomicnumber=number)
        groups.append(Element("group", *facts, name=name))
    spins = [
        Element("group", *parameters(charge=-1), name=name, size=count)
        for name, count in zip("ud", electrons, strict=True)
    ]
    positions = Element("attrib", *supercell.atom_coords(), name="position")
    return [
        Element("simulationcell", *parameters(lattice=supercell.lattice_vectors())),
        Element(
            "particleset", *groups, positions, Element("attrib", each, name="ionid"), name="ion0"
        ),
        Element("particleset", *spins, name="e", random=True, randomsrc="ion0"),
    ]


def _determinants(href: str, electrons: Sequence[int], sets: int, cusps: bool) -> Element:
    determinants = [
        Element("determinant", Element("coefficient", spindataset=spin % sets), size=count)
        for spin, count in enumerate(electrons)
        if count > 0
    ]
    return Element(
        "determinantset",
        Element("slaterdeterminant", *determinants),
        type="MolecularOrbital",
        source="ion0",
        href=href,
        cuspCorrection=cusps,
    )


def from_mean_field(
    field: Any,
    *children: Element,
    tiling: Sequence[int] | None = None,
    jastrow: str = "auto",
    cuspCorrection: bool | None = None,
    DLA: bool | None = None,
    nrule: int | None = None,
    finite_size: bool = True,
    dielectric: float | None = None,
    **others: object,
) -> Imported:
    """The supercell is `tiling` copies of the cell, by default one for each k-point. A smaller one
    has several twists, over which the run averages."""
    refuse_settled(others)
    if others:
        raise InputError(f"{next(iter(others))} is not a setting of a periodic mean field")
    if jastrow not in ("auto", "none"):
        raise InputError(f"jastrow is {jastrow!r}; expected 'auto' or 'none', or terms as elements")
    cell, potentials = field.cell, potentials_of(field.cell)
    if cell.dimension != 3:
        raise InputError(f"the cell is periodic in {cell.dimension} dimensions; expected 3")
    if hasattr(getattr(field, "kpts", None), "kpts_ibz"):
        field = field.to_khf()
    kpoints = np.reshape(field.kpts if is_of_kind(field, "KSCF") else field.kpt, (-1, 3))
    reduced = cell.get_scaled_kpts(kpoints)
    copies, twists = _twists(reduced, tiling)
    sets, totals = _bands(field)
    up, down = counts = [round(total / len(twists)) for total in totals]
    if not np.allclose(np.multiply(counts, len(twists)), totals, rtol=0, atol=1e-3):
        raise InputError(
            f"a supercell of {copies} has {totals[0] / len(twists):.3f} up and "
            f"{totals[1] / len(twists):.3f} down electrons; expected whole numbers. Choose another "
            "tiling, or solve with a fixed spin"
        )
    supercell = super_cell(cell, copies)
    files: list[Datasets] = []
    for members in twists:
        twist = reduced[members[0]] * copies
        datasets = twist_datasets(supercell, cell.get_abs_kpts((twist - np.rint(twist)) / copies))
        for spin, bands in enumerate(sets):
            chosen = _fullest(bands, members, counts[spin] if len(twists) > 1 else None)
            rows = [
                unfolded_rows(cell, copies, kpoints[k], bands.coefficients[k][:, [band]])
                for k, band in chosen
            ]
            levels = np.array([bands.energies[k][band] for k, band in chosen])
            datasets |= band_datasets(str(spin), np.vstack(rows), levels)
        files.append(datasets)

    names = dict(zip(species_names(supercell), supercell.elements, strict=True))
    bare = [each for each in names.values() if gto.charge(each) and each not in potentials]
    if potentials:  # a full input then needs an entry for every nucleus
        potentials |= {element: bare_entry(element) for element in bare}
    terms = [child for child in children if child.tag == "jastrow"]
    terms = terms or ([Element("jastrow", type="auto")] if jastrow == "auto" else [])
    estimators = [child for child in children if child.tag != "jastrow"]
    if finite_size:
        estimators.append(Element("estimator", type="FiniteSize", dielectric=dielectric))
    if cuspCorrection is None:  # it needs real orbitals
        doubled = 2 * reduced * copies
        cuspCorrection = bool(terms and bare and np.allclose(doubled, np.rint(doubled)))
    particles = _particles(supercell, counts)

    def describe(orbitals: list[str], potential: str | None) -> list[Element]:
        entries = [
            Element("pseudo", elementType=name, href=potential, nrule=nrule)
            for name, element in names.items()
            if element in potentials
        ]
        hamiltonian = Element(
            "hamiltonian",
            Element("pairpot", type="coulomb", name="ElecElec", source="e", target="e"),
            Element("pairpot", type="coulomb", name="IonIon", source="ion0", target="ion0"),
            Element("pairpot", *entries, type="pseudo", source="ion0", DLA=DLA)
            if entries
            else Element("pairpot", type="coulomb", name="ElecIon", source="ion0", target="e"),
            *estimators,
        )
        determinants = _determinants(orbitals[0], counts, len(sets), cuspCorrection)
        wavefunction = Element("wavefunction", determinants, *terms)
        system = Element("qmcsystem", *particles, wavefunction, hamiltonian)
        average = Element("twists", *(Element("twist", href=href) for href in orbitals))
        return [system, average] if orbitals[1:] else [system]

    energy = float(field.e_tot * np.prod(copies))
    band_energy = sum(np.hstack(own.energies) @ np.hstack(own.occupations) for own in sets)
    marks = *supercell.lattice_vectors().flat, *kpoints.flat, band_energy / len(kpoints)
    signature = signature_of(supercell, up, down, field.e_tot, *marks)
    return Imported(energy, (up, down), describe, files, potentials, signature)
