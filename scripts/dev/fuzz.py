#!/usr/bin/env python3
"""Fuzz mcrun's readers with libFuzzer, starting from the examples in inputs/.

It needs clang with its runtimes (Debian: clang, libclang-rt-dev, libomp-dev), and for some
targets Quantum ESPRESSO. The corpus and each finding stay in build/fuzz/runs/TARGET.
To see a finding again, give its path with --replay.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build" / "fuzz"
EXAMPLES = ROOT / "inputs"
MOLECULE = ROOT / "tests" / "fuzz" / "molecule"  # needs no library of basis sets
CRYSTAL = ROOT / "tests" / "fuzz" / "crystal"
SHORT_SECTIONS = "".join(
    f'<qmc method="{method}"><total_walkers>3</total_walkers><blocks>2</blocks><steps>2</steps>'
    "<warmupsteps>1</warmupsteps><timestep>0.01</timestep></qmc>\n"
    for method in ("vmc", "dmc")
)


def shortened(example: Path) -> str:
    """The example with a coarse mesh and next to no sampling."""
    system = example.read_text().partition("<qmc ")[0]
    system = re.sub(r'meshfactor=".*?"', 'meshfactor="0.5"', system)
    return f"{system}{SHORT_SECTIONS}</simulation>\n"


def quick_input(example: Path) -> str:
    """The shortened example, with its files beside it."""
    return re.sub(r'="\.\./[^"]*/', '="', shortened(example))


def run_once(good: Path) -> None:
    command = [
        str(BUILD / "mcrun"),
        "--device",
        "cpu",
        "--threads",
        "1",
        "--seed",
        "1",
        "input.xml",
    ]
    subprocess.run(command, cwd=good, check=True, stdout=subprocess.DEVNULL)


def leave_blocks_to_resume(good: Path) -> None:
    run_once(good)
    before, _, after = (good / "input.xml").read_text().rpartition("<blocks>2")
    (good / "input.xml").write_text(f"{before}<blocks>3{after}")


def continue_from_walkers(good: Path) -> None:
    run_once(good)
    next(good.glob("*.cont.xml")).replace(good / "input.xml")


def override_parameters(good: Path) -> None:
    text = (good / "input.xml").read_text()
    (good / "input.xml").write_text(text.replace('method="vmc"', 'method="linear"'))
    run_once(good)
    override = '<override_variational_parameters href="helium.s000.vp.h5"/></wavefunction>'
    (good / "input.xml").write_text(text.replace("</wavefunction>", override))


def rotate_orbitals(good: Path) -> None:
    text = (good / "input.xml").read_text().replace('"LCAOBSet" size="1"', '"LCAOBSet"')
    text = re.sub("<coefficient .*", "", text)
    rotated = r'<rotated_sposet name="occupied">\g<0><opt_vars>0.2</opt_vars></rotated_sposet>'
    (good / "input.xml").write_text(re.sub("(?s)<sposet .*</sposet>", rotated, text))
    override_parameters(good)


def list_inputs(good: Path) -> None:
    (good / "inputs.txt").write_text("# two twists\ninput.xml\r\n  runs/other.xml 0.5\n")


def copy_espresso_input(good: Path) -> None:
    shutil.copy(CRYSTAL / "sheet.pw.in", good)


def import_saved_orbitals(good: Path) -> None:
    run_once(good)
    (good / "input.orbitals.h5").replace(good / "beh2.h5")
    (good / "input.xml").write_text((good / "input.xml").read_text().replace(".molden", ".h5"))


def use_folder(good: Path, save: Path) -> None:
    """The fuzzers damage files in their working directory, so that stands for the folder."""
    for path in save.iterdir():
        shutil.copy(path, good)
    crystal = '<crystal orbitals="." meshfactor="0.5" jastrow="none"/>'
    (good / "input.xml").write_text(f"<simulation>{crystal}{SHORT_SECTIONS}</simulation>")


def run_espresso(good: Path) -> None:
    """Silicon on a grid that needs unfolding, with few plane waves."""
    with tempfile.TemporaryDirectory() as work:
        for program, name in ("ld1.x", "Si.ld1.in"), ("pw.x", "silicon.pw.in"):
            text = (EXAMPLES / "silicon" / name).read_text()
            text = text.replace("ecutwfc = 60", "ecutwfc = 6").replace("4 4 4", "2 2 2")
            text = text.replace("zed = 14,", "zed = 14, xmin = -5, dx = 0.025, rmax = 30,")
            subprocess.run(
                [program], input=text, text=True, cwd=work, check=True, capture_output=True
            )
        use_folder(good, Path(work) / "silicon.save")
    text = (good / "input.xml").read_text()
    (good / "input.xml").write_text(text.replace("<crystal", '<crystal tiling="1 2 1"'))


def read_density(good: Path) -> None:
    run_espresso(good)
    text = (good / "input.xml").read_text()
    (good / "input.xml").write_text(text.replace('tiling="1 2 1"', 'MPC="yes"'))


def use_hdf5_folder(good: Path) -> None:
    run_espresso(good)
    for path in good.glob("*.dat"):
        path.unlink()
    use_folder(good, ROOT / "tests" / "orbitals" / "data" / "silicon.save")


@dataclass(frozen=True)
class Target:
    program: str
    example: str | Path  # it becomes input.xml
    file: str  # the one to damage
    prepare: Callable[[Path], None] | None = None


TARGETS = {
    "values": Target("fuzz_values", "helium/helium.xml", ""),
    "list": Target("fuzz_list", "helium/helium.xml", "inputs.txt", list_inputs),
    "input": Target("fuzz_xml", "helium/helium.xml", "input.xml"),
    "pseudopotential": Target("fuzz_xml", "water/water.xml", "H.ccECP.xml"),
    "xyz": Target("fuzz_xml", MOLECULE / "solved.xml", "beh2.xyz"),
    "extended-xyz": Target("fuzz_xml", MOLECULE / "extended.xml", "extended.xyz"),
    "nwchem": Target("fuzz_xml", MOLECULE / "solved.xml", "toy.nw"),
    "backflow": Target("fuzz_xml", MOLECULE / "backflow.xml", "input.xml"),
    "molden": Target("fuzz_xml", MOLECULE / "imported.xml", "beh2.molden"),
    "molecule": Target("fuzz_hdf5", MOLECULE / "imported.xml", "beh2.h5", import_saved_orbitals),
    "trexio": Target("fuzz_hdf5", MOLECULE / "trexio.xml", "beh2.trexio.h5"),
    "determinants": Target("fuzz_hdf5", MOLECULE / "expansion.xml", "casci.h5"),
    "cusps": Target("fuzz_xml", "beryllium/beryllium.xml", "casscf.cuspInfo.xml", run_once),
    "crystal": Target("fuzz_hdf5", CRYSTAL / "shorthand.xml", "diamond-twist.h5"),
    "periodic-lcao": Target("fuzz_hdf5", CRYSTAL / "gaussians.xml", "crystal-complex.h5"),
    "spline": Target("fuzz_hdf5", "diamond/diamond-twist.xml", "diamond-twist.h5"),
    "lcao": Target("fuzz_hdf5", "water/water.xml", "water.h5"),
    "upf": Target("fuzz_xml", "silicon/silicon-qmc.xml", "Si.upf", run_espresso),
    "upf-1": Target("fuzz_xml", CRYSTAL / "shorthand.xml", "toy.upf"),
    "casino": Target("fuzz_xml", CRYSTAL / "casino.xml", "toy_pp.data"),
    "espresso": Target("fuzz_xml", "silicon/silicon-qmc.xml", "data-file-schema.xml", run_espresso),
    "espresso-input": Target(
        "fuzz_espresso", "helium/helium.xml", "sheet.pw.in", copy_espresso_input
    ),
    "espresso-records": Target("fuzz_xml", "silicon/silicon-qmc.xml", "wfc1.dat", run_espresso),
    "espresso-density": Target(
        "fuzz_xml", "silicon/silicon-qmc.xml", "charge-density.dat", read_density
    ),
    "espresso-hdf5": Target("fuzz_hdf5", "silicon/silicon-qmc.xml", "wfc1.hdf5", use_hdf5_folder),
    "parameters": Target(
        "fuzz_hdf5", "helium/helium.xml", "helium.s000.vp.h5", override_parameters
    ),
    "rotation": Target("fuzz_hdf5", "helium/helium.xml", "helium.s000.vp.h5", rotate_orbitals),
    "rotated-set": Target("fuzz_xml", "helium/helium.xml", "input.xml", rotate_orbitals),
    "results": Target(
        "fuzz_hdf5", "helium/helium.xml", "helium.results.h5", leave_blocks_to_resume
    ),
    "walkers": Target(
        "fuzz_hdf5", "helium/helium.xml", "helium.s001.config.h5", continue_from_walkers
    ),
    "checkpoint": Target(
        "fuzz_hdf5", "helium/helium.xml", "helium.checkpoint.h5", leave_blocks_to_resume
    ),
}


def lay_out_files(target: Target, good: Path) -> None:
    """The input and the data files that it names; for the input itself, those of every example."""
    shutil.rmtree(good, ignore_errors=True)
    good.mkdir(parents=True)
    example = EXAMPLES / target.example
    for source in examples() if target.file == "input.xml" else [example]:
        for value in re.findall(r'="(.*?)"', source.read_text()):
            if (source.parent / value).is_file():
                shutil.copy(source.parent / value, good)
    text = quick_input(example)
    if target.file in re.findall(r'href="(.*?h5)"', text):  # orbitals need no potential
        text = re.sub(r"(<hamiltonian.*?>).*(</hamiltonian>)", r"\1\2", text, flags=re.DOTALL)
    (good / "input.xml").write_text(text)
    if target.prepare:
        target.prepare(good)


def examples() -> list[Path]:
    """Those that run as they are, without pw.x."""
    paths = sorted([*EXAMPLES.glob("*/*.xml"), *MOLECULE.glob("*.xml"), *CRYSTAL.glob("*.xml")])
    texts = {path: path.read_text() for path in paths}
    return [path for path, text in texts.items() if "<simulation>" in text and ".save" not in text]


def sow(target: Target, folder: Path) -> list[str]:
    """Starts the corpus, and returns the flags that suit the target."""
    corpus = folder / "corpus"
    corpus.mkdir(exist_ok=True)
    if target.program in ("fuzz_values", "fuzz_hdf5"):
        return [
            "-max_len=24" if target.program == "fuzz_hdf5" else "-max_len=300",
            "-len_control=0",
        ]
    if target.file == "input.xml":
        for example in examples():
            (corpus / example.name).write_text(quick_input(example))
    else:
        shutil.copy(folder / "good" / target.file, corpus)
    if (MOLECULE / target.file).is_file():
        return ["-max_len=3000", f"-dict={MOLECULE / 'dictionary'}"]
    names = set(re.findall(r"`<?([\w-]+)>?`", (ROOT / "docs" / "input.md").read_text()))
    forms = ("{0}", " {0}='1' ", " {0}='yes' ", "<{0}/>", "<{0}>1</{0}>")
    words = [f'"{form.format(name)}"\n' for name in sorted(names) for form in forms]
    (folder / "dictionary").write_text("".join(words))
    longest = max(12000, (folder / "good" / target.file).stat().st_size + 1000)
    return [f"-max_len={longest}", f"-dict={folder / 'dictionary'}"]


def fuzz(name: str, seconds: int, replay: Path | None) -> bool:
    target, folder = TARGETS[name], BUILD / "runs" / name
    lay_out_files(target, folder / "good")
    shutil.copytree(folder / "good", folder / "trial", dirs_exist_ok=True)
    command = [
        str(BUILD / "tests" / "fuzz" / target.program),
        *sow(target, folder),
        f"-max_total_time={seconds}",
        f"-artifact_prefix={folder}/",
        "-timeout=300",  # one stray G-vector asks for a fine mesh, which is slow when instrumented
        "-detect_leaks=0",  # that is, only at the end, which is several times quicker
        "-rss_limit_mb=4096",
        "-malloc_limit_mb=2000000000",  # the sanitizer refuses first, and mcrun must cope
        str(replay.resolve() if replay else folder / "corpus"),
    ]
    settings = {
        "MC_FUZZ_FILE": target.file,
        "OMP_NUM_THREADS": "1",
        "ASAN_OPTIONS": "allocator_may_return_null=1:max_allocation_size_mb=512:"
        "malloc_context_size=6",
        "UBSAN_OPTIONS": "print_stacktrace=1",
    }
    with (folder / "log").open("wb") as log:
        status = subprocess.call(
            command, cwd=folder / "trial", env=os.environ | settings, stderr=log
        )
    last_line = (folder / "log").read_text(errors="replace").strip().splitlines()[-1]
    print(
        f"{name}: {last_line if status == 0 else 'FAULT; see ' + str(folder / 'log')}", flush=True
    )
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "targets", nargs="*", metavar="TARGET", help=f"any of: {', '.join(TARGETS)}"
    )
    parser.add_argument("--seconds", type=int, default=60, help="for each target (default: 60)")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="run only this finding")
    arguments = parser.parse_args()
    for name in set(arguments.targets) - set(TARGETS):
        parser.error(f"there is no target {name}")
    if subprocess.call(["make", "fuzzers"], cwd=ROOT) != 0:
        return 2
    clean = [
        fuzz(name, arguments.seconds, arguments.replay) for name in arguments.targets or TARGETS
    ]
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
