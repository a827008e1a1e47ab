"""Lays measurements out as Markdown, beside their targets."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from measure import Measurement

HEADINGS = ["Work", "kbann", "Peers", "Speed-up", "Target", "Met", "Peak MB"]


@dataclass(frozen=True)
class Target:
    """Each limit that is given must be met."""

    speed_up: float | None = None
    seconds: float | None = None
    megabytes: float | None = None


@dataclass(frozen=True)
class Row:
    work: str
    own: Measurement
    peers: dict[str, Measurement] = field(default_factory=dict)
    target: Target = Target()

    def cells(self) -> list[str]:
        peers = sorted(self.peers.items(), key=lambda peer: peer[1].seconds)
        speed_up = peers[0][1].seconds / self.own.seconds if peers else float("nan")
        limits = {}
        if self.target.speed_up:
            limits[f"{self.target.speed_up:.3g}x"] = speed_up >= self.target.speed_up
        if self.target.seconds:
            limits[duration(self.target.seconds)] = self.own.seconds <= self.target.seconds
        if self.target.megabytes:
            limits[f"{self.target.megabytes:.0f} MB"] = (self.own.megabytes or float("inf")) <= self.target.megabytes
        memories = [self.own.megabytes, *(peer.megabytes for _, peer in peers[:1])]
        return [
            self.work,
            figure(self.own),
            "; ".join(f"{name} {figure(peer)}" for name, peer in peers),
            f"{speed_up:.2f}x" if peers else "",
            ", ".join(limits),
            "" if not limits else "yes" if all(limits.values()) else "**no**",
            " / ".join(f"{megabytes:.0f}" for megabytes in memories if megabytes),
        ]


def duration(seconds: float) -> str:
    scale, unit = next((unit for unit in [(1, "s"), (1e-3, "ms"), (1e-6, "µs")] if seconds >= unit[0]), (1e-9, "ns"))
    return f"{float(f'{seconds / scale:.3g}'):g} {unit}"


def figure(measurement: Measurement) -> str:
    accuracy = measurement.report.get("accuracy")
    return duration(measurement.seconds) + (f" ({accuracy:.1%} right)" if accuracy else "")


def line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def heading(names: Sequence[str]) -> str:
    return f"{line(names)}\n{line(['---'] * len(names))}"
