"""The elements of an input. Their names and values go to mcrun as they are, and it checks them."""

import os
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

SECTION_ATTRIBUTES = {"move", "checkpoint", "append"}  # all else in a <qmc> is a parameter


def text_of(value: object) -> str:
    """A path becomes absolute, a switch yes or no, and a list or matrix words between spaces."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, os.PathLike):
        return str(Path(value).absolute())
    if isinstance(value, Iterable) and not isinstance(value, str):
        return " ".join(map(text_of, value))
    return str(value)


class Element:
    """Any element of docs/input.md, such as Element("estimator", type="gofr", num_bin=40).

    The content is other elements, or its text. An attribute that is None is left out.
    """

    def __init__(self, tag: str, /, *content: object, **attributes: object) -> None:
        self.tag = tag
        self.children = [part for part in content if isinstance(part, Element)]
        self.text = "\n".join(text_of(part) for part in content if not isinstance(part, Element))
        self.attributes = {
            name: text_of(value) for name, value in attributes.items() if value is not None
        }

    def tree(self) -> ElementTree.Element:
        node = ElementTree.Element(self.tag, self.attributes)
        node.text = f"\n{self.text}\n" if "\n" in self.text else self.text
        node.extend([child.tree() for child in self.children])
        return node

    def __repr__(self) -> str:
        node = self.tree()
        ElementTree.indent(node)
        return ElementTree.tostring(node, encoding="unicode")


def parameters(**values: object) -> list[Element]:
    return [
        Element("parameter", value, name=name)
        for name, value in values.items()
        if value is not None
    ]


def _section(method: str, children: Iterable[Element], settings: dict[str, object]) -> Element:
    attributes = {name: settings.pop(name) for name in sorted(SECTION_ATTRIBUTES & set(settings))}
    return Element("qmc", *parameters(**settings), *children, method=method, **attributes)


def optimize(*children: Element, **settings: object) -> Element:
    """A section that optimises the Jastrow factor and an expansion's coefficients, or the parts
    that `vary` lists, such as vary=["jastrow", "orbitals"]."""
    return _section("optimize", children, settings)


def vmc(*children: Element, **settings: object) -> Element:
    """A section of variational Monte Carlo. Settings are in hartree and bohr."""
    return _section("vmc", children, settings)


def dmc(*children: Element, **settings: object) -> Element:
    """A section of diffusion Monte Carlo; with no `timestep`, the limit at zero time step."""
    return _section("dmc", children, settings)


def relax(*children: Element, **settings: object) -> Element:
    """A search for the nearest minimum of a Molecule's energy. The run then has a `relaxation`."""
    return _section("relax", children, settings)
