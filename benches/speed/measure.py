"""Times one contender, always in a process of its own, so that its threads and its memory are its own."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parents[1]
RELEASE = REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
KBANN = RELEASE / "kbann"
DRIVER = RELEASE / "examples" / "speed_driver"
SCRATCH = REPOSITORY / "target" / "speed" / "scratch"

T = TypeVar("T")
Report = dict[str, Any]


@dataclass(frozen=True)
class Measurement:
    seconds: float
    # The whole process's peak resident memory.
    megabytes: float | None = None
    report: Report = field(default_factory=dict)


def fastest(work: Callable[[], T]) -> tuple[float, T]:
    """The seconds of the fastest run, and a result: after one run to warm up, three runs or a second's worth."""
    result = work()
    times: list[float] = []
    while len(times) < 3 or sum(times) < 1:
        del result
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def run(command: Sequence[object], statuses: Sequence[int] = (0,)) -> str:
    words = [str(word) for word in command]
    finished = subprocess.run(words, capture_output=True, text=True)
    if finished.returncode not in statuses:
        raise SystemExit(f"`{' '.join(words)}` failed:\n{finished.stderr[-3000:]}")
    return finished.stdout


def run_once(command: Sequence[object]) -> tuple[Measurement, str]:
    """GNU time starts the command, because a child of this process would inherit this process's peak memory."""
    with tempfile.NamedTemporaryFile("r") as kilobytes:
        start = time.perf_counter()
        printed = run(["time", "--format=%M", f"--output={kilobytes.name}", *command])
        return Measurement(time.perf_counter() - start, int(kilobytes.read()) * 1024 / 1e6), printed


def command_line(*arguments: object) -> Measurement:
    """A kbann command, from the start of its process to the end."""
    seconds, _ = fastest(lambda: run([KBANN, *arguments]))
    return replace(run_once([KBANN, *arguments])[0], seconds=seconds)


def self_timed(command: Sequence[object]) -> Measurement:
    measurement, printed = run_once(command)
    report = json.loads(printed.splitlines()[-1])
    return replace(measurement, seconds=report.get("seconds", 0), report=report)


def driver(*arguments: object) -> Measurement:
    return self_timed([DRIVER, *arguments])


def peer(name: str, job: str, **arguments: object) -> Measurement:
    """Calls a function that `peer_NAME.py` serves."""
    return self_timed([sys.executable, "-B", HERE / f"peer_{name}.py", job, json.dumps(arguments, default=str)])


def serve(*jobs: Callable[..., Report]) -> None:
    """The other end of `peer`."""
    job = next(job for job in jobs if job.__name__ == sys.argv[1])
    print(json.dumps(job(**json.loads(sys.argv[2]))))


def require(holds: bool, complaint: str) -> None:
    if not holds:
        raise SystemExit(f"error: {complaint}, so the times cannot be compared")
