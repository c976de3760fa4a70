"""Simulates a study on several cores or on a Dask cluster, in order and in bounded memory."""

from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from itertools import chain

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from threadpoolctl import threadpool_limits

from hifrelay.base.errors import ToolError
from hifrelay.base.progress import track
from hifrelay.host.recording import Record
from hifrelay.sim.simulation import Simulation

BATCH = 8  # records, or fewer when they are long
BATCH_SAMPLES = 1_000_000
BATCHES_AHEAD = 8  # for each worker; this bounds the records that wait for a slow reader
WORTH_A_WORKER = 64  # records


def _batch(simulation: Simulation, first: int, count: int) -> list[Record]:
    with threadpool_limits(1):  # threads would only fight the other workers, and could change the rounding
        return simulation[first : first + count]


def _use_cluster(stack: ExitStack, address: str) -> None:
    try:
        from distributed import Client
    except ImportError:
        raise ToolError("--scheduler needs Dask: pip install 'hifrelay[dask]'") from None
    try:
        client = stack.enter_context(Client(address, timeout=10))
    except (OSError, ValueError) as error:
        raise ToolError(f"--scheduler {address}: no Dask scheduler answers: {error}") from None
    if not client.nthreads():
        raise ToolError(f"--scheduler {address}: the cluster has no workers")
    stack.enter_context(parallel_config("dask"))


def _batches(simulation: Simulation, workers: int | None, scheduler: str | None) -> Iterator[list[Record]]:
    with ExitStack() as stack:
        if scheduler:
            _use_cluster(stack, scheduler)
        workers = workers or min(
            effective_n_jobs(-1), max(len(simulation) // WORTH_A_WORKER, 2 if scheduler else 1)
        )
        parallel = stack.enter_context(
            Parallel(workers, return_as="generator", batch_size=1, max_nbytes=None)
        )
        samples = simulation.study.duration_s * simulation.study.sensor.rate_hz
        count = min(max(int(BATCH_SAMPLES / samples), 1), BATCH)
        starts, wave = range(0, len(simulation), count), BATCHES_AHEAD * workers
        for first in range(0, len(starts), wave):
            yield from parallel(
                delayed(_batch)(simulation, start, count) for start in starts[first : first + wave]
            )


def simulate(
    simulation: Simulation, workers: int | None = None, scheduler: str | None = None
) -> Iterator[Record]:
    """Every record in order. By default it uses every core; the records do not depend on that."""
    records = chain.from_iterable(_batches(simulation, workers, scheduler))
    try:
        yield from track(records, f"Simulating {simulation.study.name}", len(simulation))
    except BrokenExecutor:
        raise ToolError("a worker was killed, perhaps for lack of memory; try --workers 1") from None
