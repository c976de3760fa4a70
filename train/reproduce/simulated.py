"""A study's records, simulated once and kept on disk while a reproduction reads them."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hifrelay.sim.dataset import DataSet, write_dataset
from hifrelay.sim.parallel import simulate
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import Study


@contextmanager
def simulated(study: Study, workers: int | None = None) -> Iterator[DataSet]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "study.hifdata"
        write_dataset(path, study, simulate(Simulation(study), workers))
        yield DataSet(path)
