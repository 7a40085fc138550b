#!/usr/bin/env python3
"""Times mcrun from its command to an energy at zero time step, with no setting but the error bar.

The clock covers the whole process: orbitals, optimisation, warm-up and DMC. The rate is that of the
DMC blocks, in walker-steps a second. --short makes each error bar five times as wide.
"""

from pathlib import Path

import systems
from runner import dmc_series, parser_with_mcrun, print_row, run

TARGETS = {  # hartree
    "water": 1e-3,
    "water-methane": 2e-4,
    "benzene": 1e-3,
    "diamond-64": 2e-3,
    "diamond-512": 16e-3,
}
LOOSENING = 5


def main() -> None:
    parser = parser_with_mcrun(__doc__)
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument(
        "--bands",
        type=Path,
        help="for diamond-512, which is left out without: the file of make_diamond.py --fine-grid",
    )
    arguments = parser.parse_args()
    inputs = {
        "water": systems.molecule(systems.WATER_ATOMS),
        "water-methane": systems.molecule(systems.WATER_METHANE_ATOMS, method="lda"),
        "benzene": systems.molecule(systems.BENZENE_ATOMS, DLA="yes"),
        "diamond-64": systems.crystal(2, systems.INPUTS / "diamond/diamond-2x2x2.h5"),
    }
    if arguments.bands:
        inputs["diamond-512"] = systems.crystal(4, arguments.bands)
    elif arguments.only == ["diamond-512"]:
        parser.error("diamond-512 needs --bands")

    print_row("system", "device", "precision", "energy", "error", "reliable", "seconds", "rate")
    for name in filter(inputs.__contains__, arguments.only):
        root = inputs[name]
        target = TARGETS[name] * (LOOSENING if arguments.short else 1)
        systems.add_section(root, "optimize")
        systems.add_section(root, "dmc", target_error=target)
        with run(arguments, name, root) as (results, seconds):
            launch, energy = results["launches/0"].attrs, results["energy"].attrs
            blocks = [series["blocks"] for series in dmc_series(results)]
            steps = sum(block["WalkerSteps"][:].sum() for block in blocks)
            print_row(
                name,
                launch["device"],
                "double" if "double_from_series" in launch else launch["precision"],
                f"{energy['mean']:.5f}",
                f"{energy['error']:.5f}",
                "yes" if energy["reliable"] else "no",
                f"{seconds:.1f}",
                f"{steps / sum(block['BlockCPU'][:].sum() for block in blocks):.0f}",
            )


if __name__ == "__main__":
    main()
