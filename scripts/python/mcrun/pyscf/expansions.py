"""PySCF's CI vectors as lists of determinants."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pyscf import gto
from pyscf.fci import cistring

from ..elements import Element
from ..errors import InputError
from .checks import check_hamiltonian, check_solution, is_of_kind
from .datasets import Array, determinant_datasets, orbital_datasets, pack_strings
from .imported import Imported
from .molecules import import_molecule, kinetic_energy, real_orbitals

USUAL_CUTOFF = 1e-4


@dataclass(frozen=True)
class State:
    molecule: gto.Mole
    orbitals: Array  # the core's columns, then the active ones
    core: int
    active: int
    electrons: Sequence[int]  # up and down, in the active space
    vector: Any
    energy: float


def _root_of(vectors: Any, energies: Any, root: int) -> tuple[Any, float]:
    states = list(vectors) if isinstance(vectors, list | tuple) else [vectors]
    if root not in range(len(states)):
        raise InputError(
            f"root is {root}, but PySCF has found {len(states)}; expected 0 to {len(states) - 1}, "
            "or a larger nroots in the solver"
        )
    return states[root], float(np.ravel(energies)[root])


def active_strings(active: int, count: int, selected: Array | None = None) -> Array:
    """A [string, orbital] matrix of switches, in the order of the vector's rows or columns."""
    if selected is not None:
        bits: Array = np.asarray(selected, np.int64)[:, None] >> np.arange(active) & 1
        return bits.astype(bool)
    lists = np.asarray(cistring.gen_occslst(range(active), count))
    strings = np.zeros((len(lists), active), bool)
    np.put_along_axis(strings, lists.astype(int), True, axis=1)
    return strings


def _coefficients(state: State) -> tuple[Array, list[Array]]:
    """The normalised [up string, down string] matrix, and the strings of each spin."""
    selected = getattr(state.vector, "_strs", None) or (None, None)
    sizes = [
        cistring.num_strings(state.active, count) if own is None else len(own)
        for count, own in zip(state.electrons, selected, strict=True)
    ]
    vector = state.vector
    if not isinstance(vector, np.ndarray) or vector.size != sizes[0] * sizes[1]:
        raise InputError(
            f"the CI vector is not a matrix of {sizes[0]} up by {sizes[1]} down strings; expected "
            "one from PySCF's full or selected CI"
        )
    if np.iscomplexobj(vector):
        raise InputError("the CI vector is complex; expected a real one")
    matrix = np.asarray(vector).reshape(sizes)
    strings = [
        active_strings(state.active, count, own)
        for count, own in zip(state.electrons, selected, strict=True)
    ]
    return matrix / np.linalg.norm(matrix), strings


def _import(
    state: State, cutoff: float, children: Sequence[Element], attributes: dict[str, object]
) -> Imported:
    """PySCF's order of the operators differs from mcrun's by one sign for all determinants."""
    if is_of_kind(state.molecule, "Cell"):
        raise InputError("the expansion is periodic; expected a molecule's, or a mean field")
    if not isinstance(state.orbitals, np.ndarray) or state.orbitals.ndim != 2:
        raise InputError("the expansion has orbitals for each spin; expected restricted ones")
    matrix, strings = _coefficients(state)
    if strings[0][0].sum() < strings[1][0].sum():  # mcrun has no fewer up electrons than down
        matrix, strings = matrix.T, strings[::-1]
    kept = np.nonzero(abs(matrix) > max(cutoff, 0))
    if len(kept[0]) == 0:
        raise InputError(
            f"the cutoff {cutoff:g} leaves no determinant; expected less than the largest "
            f"coefficient, {abs(matrix).max():.3g}"
        )
    order = np.argsort(-abs(matrix[kept]), kind="stable")
    coefficients, indices = matrix[kept][order], [index[order] for index in kept]
    strings = [np.pad(own, ((0, 0), (state.core, 0)), constant_values=True) for own in strings]
    used = strings[0][np.unique(indices[0])].any(0) | strings[1][np.unique(indices[1])].any(0)
    words = [pack_strings(own[:, used])[index] for own, index in zip(strings, indices, strict=True)]
    orbitals = real_orbitals(state.orbitals[:, : state.core + state.active])
    empty = real_orbitals(state.orbitals)[:, orbitals.shape[1] :]  # for optimising the orbitals
    rows = np.hstack([orbitals[:, used], orbitals[:, ~used], empty])
    datasets = orbital_datasets(state.molecule, [rows])
    datasets |= determinant_datasets(words, coefficients) | {"MultiDet/nstate": used.sum()}
    electrons = int(strings[0][0].sum()), int(strings[1][0].sum())
    marks = [kinetic_energy(state.molecule, orbitals), np.log(max(cutoff, 1e-300))]
    if np.isnan(state.energy):
        marks.append(abs(coefficients[0]))
    system = import_molecule(
        state.molecule, datasets, electrons, state.energy, marks, children, attributes
    )
    return replace(system, determinants=len(order), weight=float(coefficients @ coefficients))


def from_active_space(
    cas: Any, *children: Element, root: int = 0, cutoff: float = USUAL_CUTOFF, **attributes: object
) -> Imported:
    check_solution(cas)
    check_hamiltonian(cas._scf)
    energies = cas.e_states if is_of_kind(cas, "StateAverageMCSCFSolver") else cas.e_tot
    vector, energy = _root_of(cas.ci, energies, root)
    electrons = cas.nelecas
    if mixed := getattr(cas.fcisolver, "fcisolvers", None):  # each has a spin of its own
        solver = [each for each in mixed for _ in range(each.nroots)][root]
        electrons = cas.fcisolver._get_nelec(solver, electrons)
    state = State(cas.mol, cas.mo_coeff, cas.ncore, cas.ncas, electrons, vector, energy)
    return _import(state, cutoff, children, attributes)


def _outside_casci(
    orbitals: Any, active: int, electrons: Sequence[int], vector: Any, energy: float
) -> State:
    """The electrons that the vector lacks fill the mean field's leading orbitals."""
    if not is_of_kind(orbitals, "SCF"):
        raise InputError(
            "a CI solver or vector does not know its orbitals; expected orbitals=, the mean field "
            "whose mo_coeff they are"
        )
    check_hamiltonian(orbitals)
    molecule, available = orbitals.mol, np.shape(orbitals.mo_coeff)[-1]
    core, odd = divmod(molecule.nelectron - sum(electrons), 2)
    if odd or core < 0 or core + active > available:
        raise InputError(
            f"the vector has {sum(electrons)} electrons in {active} orbitals; expected all but a "
            f"closed core of the molecule's {molecule.nelectron} in {available}"
        )
    return State(molecule, orbitals.mo_coeff, core, active, electrons, vector, energy)


def from_solver(
    solver: Any,
    *children: Element,
    orbitals: Any = None,
    root: int = 0,
    cutoff: float = USUAL_CUTOFF,
    **attributes: object,
) -> Imported:
    if solver.ci is None and is_of_kind(solver, "SelectedCI"):
        raise InputError("the solver keeps no vector; expected the one that its kernel returns")
    check_solution(solver)
    state = _outside_casci(
        orbitals, solver.norb, solver.nelec, *_root_of(solver.ci, solver.eci, root)
    )
    return _import(state, cutoff, children, attributes)


def from_selected_vectors(
    vectors: Sequence[Any],
    *children: Element,
    orbitals: Any = None,
    root: int = 0,
    cutoff: float = USUAL_CUTOFF,
    **attributes: object,
) -> Imported:
    """Each has its strings, but not its energy."""
    vector, energy = _root_of(vectors, [np.nan] * len(vectors), root)
    active = max(int(np.max(strings)).bit_length() for strings in vector._strs)
    electrons = [int(strings[0]).bit_count() for strings in vector._strs]
    return _import(
        _outside_casci(orbitals, active, electrons, vector, energy), cutoff, children, attributes
    )
