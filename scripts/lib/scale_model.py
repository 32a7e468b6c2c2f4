"""The constants of scripts/bench-scale's model, at the two ends of a prediction's range.

NCCL's figures are those for Hopper GPUs in the tuning tables of NCCL 2.28 (src/graph/tuning.cc,
search.cc and topo.h). docs/predictions.md says which of the other figures are assumptions.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace
from statistics import NormalDist

US = 1e-6
GB = 1e9
REFERENCE_ITERATIONS = 50
# Upper bounds on the shortest side of HPCG's global domain. The second range is the hump's.
ITERATION_SIDES = (359, 392, 512)


@dataclass(frozen=True)
class Link:
    """One hop's latency in NCCL's Simple and LL protocols and in MPI, and a GPU's bandwidth."""

    simple_s: float
    ll_s: float
    host_s: float
    bytes_per_s: float

    @staticmethod
    def uniform(microseconds: float, gbyte_per_s: float) -> "Link":
        return Link(microseconds * US, microseconds * US, microseconds * US, gbyte_per_s * GB)


@dataclass(frozen=True)
class Fabric:
    """The settings of the network emulator, which tools/scale/fabric.hpp explains."""

    near: Link
    far: Link
    channel_bytes_per_s: float
    base_simple_s: float = 0
    base_ll_s: float = 0
    serializes_peers: bool = False
    waits_for_callbacks: bool = False
    jitter_s: float = 0
    late_s: float = 0
    is_always_late: bool = False

    def settings(self) -> dict[str, float]:
        settings: dict[str, float] = {}
        for name, value in vars(self).items():
            if isinstance(value, Link):
                settings |= {f"{name}_{key}": figure for key, figure in vars(value).items()}
            else:
                settings[name] = float(value)
        return settings

    def as_mpi(self) -> "Fabric":
        """The same links between CPU ranks, which have no kernels, channels or graphs."""
        near, far = (
            replace(link, simple_s=link.host_s, ll_s=link.host_s) for link in (self.near, self.far)
        )
        return Fabric(near, far, channel_bytes_per_s=float("inf"))


@dataclass(frozen=True)
class End:
    """One end of the range. Every uncertain figure is at its best, or every one at its worst."""

    fabric: Fabric
    # The standard deviation of the GPUs' speeds, as a share of their spread.
    deviation_per_spread: float
    # The iterations in a set of HPCG, for each range that ITERATION_SIDES bounds.
    iteration_counts: tuple[int, int, int, int]

    def slowdown(self, gpus: int, spread: float) -> float:
        """The time of the slowest of so many GPUs, relative to that of an average one.

        The speeds are normally distributed, and Blom's formula gives their expected extreme.
        """
        deviations = NormalDist().inv_cdf((gpus - 0.375) / (gpus + 0.25))
        return 1 + deviations * self.deviation_per_spread * spread

    def iterations(self, shortest_side: int) -> int:
        return self.iteration_counts[bisect_left(ITERATION_SIDES, shortest_side)]


ENDS = {
    "low": End(
        Fabric(
            near=Link(3.4 * US, 0.6 * US, 1 * US, 300 * GB),
            far=Link(14 * US, 5 * US, 5 * US, 36 * GB),
            channel_bytes_per_s=20.6 * GB,
            base_simple_s=8.4 * US,
            base_ll_s=6.8 * US,
            serializes_peers=True,
            waits_for_callbacks=True,
            jitter_s=10 * US,
            late_s=400 * US,
        ),
        deviation_per_spread=1,
        iteration_counts=(52, 58, 53, 53),
    ),
    "high": End(
        Fabric(
            near=Link(3.4 * US, 0.6 * US, 0.6 * US, 300 * GB),
            far=Link(14 * US, 5 * US, 2.7 * US, 48 * GB),
            channel_bytes_per_s=36.7 * GB,
            base_simple_s=8.4 * US,
            base_ll_s=6.8 * US,
            jitter_s=2 * US,
            late_s=100 * US,
        ),
        deviation_per_spread=1 / 3,
        iteration_counts=(50, 50, 51, 52),
    ),
}


def verdict(low: float, high: float, baseline: float) -> str:
    """A prediction is ahead of a measurement, or behind it, only if its whole range is."""
    if low > baseline:
        return "ahead"
    return "behind" if high < baseline else "comparable"
