"""Compiles the sources that the program gave to its drivers, with other drivers' compilers.

scripts/check-compilers collects them, and gives their folder as the argument.
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FILE = re.compile(r'^#line 1 "(.+)"$', re.MULTILINE)
NUMBER = re.compile(r"^#define (\w+) (\d+)$", re.MULTILINE)
STAGES = {"VS": "vert", "GS": "geom", "FS": "frag", "CS": "comp"}
# A user waits for these builds, so one that takes this much processor time has failed.
LIMIT = ["prlimit", "--cpu=60", "--core=0"]

# Tiger Lake's integrated GPU has no doubles. gfx1030 is the Radeon RX 6800.
INTEL = "ocloc compile -device tgllp -file source.cl -options"
AMD = (
    "clang-15 -target amdgcn-amd-amdhsa -mcpu=gfx1030 -O2 -cl-std=CL1.2 -Wall -Werror -c source.cl "
    "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"
)


@dataclass(frozen=True)
class Job:
    compiler: str
    label: str
    suffix: str
    source: str
    command: list[str]

    def failure(self) -> str | None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, f"source.{self.suffix}").write_text(self.source, encoding="utf-8")
            run = subprocess.run(LIMIT + self.command, cwd=folder, capture_output=True, text=True, check=False)
        if run.returncode < 0:
            return f"{self.compiler} crashed, or ran out of time, on {self.label}"
        return f"{self.compiler} refuses {self.label}:\n{run.stdout}{run.stderr}" if run.returncode else None


def files_in(folder: str) -> dict[str, str]:
    paths = (path for path in (ROOT / folder).rglob("*") if path.is_file())
    return {path.relative_to(ROOT / folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def defines(program: str) -> dict[str, int]:
    """The macros that the host sets, which come before the first file."""
    return {name: int(value) for name, value in NUMBER.findall(program.partition("#line")[0])}


def choose_programs(programs: list[str]) -> list[str]:
    """Each list of files, with each value of each switch and with the largest of each size.

    The tests build many more combinations, most of which differ only in a work group's size.
    """
    chosen: list[str] = []
    seen: set[tuple[tuple[str, ...], str, int]] = set()
    for program in sorted(programs, key=lambda it: (-sum(defines(it).values()), it)):
        files = tuple(FILE.findall(program))
        switches = {(files, name, min(value, 8)) for name, value in defines(program).items()}
        switches.add((files, "", 0))
        if not switches <= seen:
            chosen.append(program)
            seen |= switches
    return chosen


def kernel_jobs(folder: Path) -> tuple[list[Job], list[str]]:
    """The builds to do, and the files that none of them covers."""
    files = files_in("kernels")
    programs = [path.read_text(encoding="utf-8") for path in folder.glob("*.cl")]
    # Tests of "How it works" build edited kernels, some of them wrong on purpose.
    programs = [it for it in programs if '"scene_points_step"' not in it]
    # The others are the tests' own, and the tutorial's.
    programs = choose_programs([it for it in programs if any(name in files for name in FILE.findall(it))])
    jobs = []
    for program in programs:
        label = f"{' + '.join(FILE.findall(program))} {defines(program)}"
        options = program.partition("\n")[0].removeprefix("// ")
        jobs.append(Job("Intel's compiler", label, "cl", program, [*INTEL.split(), options]))
        jobs.append(Job("Clang for AMD", label, "cl", program, AMD.split() + options.split()))
    return jobs, [f"kernels/{name}" for name, text in files.items() if not any(text in it for it in programs)]


def shader_jobs(folder: Path) -> tuple[list[Job], list[str]]:
    """The validations to do, and the files and macros that none of them covers."""
    files = files_in("shaders")
    jobs = []
    for path in folder.glob("*.glsl"):
        source, stage = path.read_text(encoding="utf-8"), STAGES[path.name[:2]]
        label = " + ".join(name for name, text in files.items() if text in source) or path.name
        jobs.append(Job("glslang", label, stage, source, ["glslangValidator", f"source.{stage}"]))
    missed = []
    for name, text in files.items():
        version = "#version 430" if name.endswith(".comp") else "#version 330"
        users = [job.source for job in jobs if text in job.source and job.source.startswith(version)]
        macros = set(re.findall(r"^#ifn?def (?!GL_)(\w+)", text, re.MULTILINE))
        unset = [macro for macro in macros if not any(f"#define {macro}\n" in it for it in users)]
        missed += [f"shaders/{name} with {macro}" for macro in unset] if users else [f"shaders/{name}"]
    return jobs, missed


def main() -> int:
    folder = Path(sys.argv[1])
    (kernels, missed_kernels), (shaders, missed_shaders) = kernel_jobs(folder), shader_jobs(folder)
    problems = [f"no test builds {it}; add one" for it in missed_kernels + missed_shaders]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        problems += filter(None, pool.map(Job.failure, kernels + shaders))
    for problem in problems:
        print(problem, file=sys.stderr)
    print(f"{len(kernels) // 2} programs and {len(shaders)} shaders: {len(problems)} problems")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
