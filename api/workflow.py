"""From a study or labelled recordings to a model, its C and a checked device.

Each function does what the command of its name does. The heavy layers load on first use.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hifrelay.api.arguments import DataLike, ModelLike, PathName, SettingsLike, as_data, as_model, as_settings
from hifrelay.base.files import refuse_overwriting
from hifrelay.codegen.features import feature_set
from hifrelay.codegen.model import Model
from hifrelay.host.reading import ReadOptions
from hifrelay.host.stimulus import required_roles

if TYPE_CHECKING:
    from hifrelay.codegen.image import Image
    from hifrelay.hil.comparison import Comparison
    from hifrelay.sim.dataset import DataSet
    from hifrelay.sim.simulation import Simulation


def simulation_for(study: PathName, out: PathName, snr_db: float | None, **changes: Any) -> "Simulation":
    """A study ready to run, once it is sure that writing `out` harms none of its files."""
    from hifrelay.sim.simulation import Simulation
    from hifrelay.sim.study import load_study

    simulation = Simulation(load_study(study, snr_db, **changes))
    for source in (Path(study), *(site.settings.path for site in simulation.sites)):
        refuse_overwriting(Path(out), source)
    return simulation


def simulate(
    study: PathName,
    out: PathName,
    *,
    per_class: int | None = None,
    seed: int | None = None,
    snr_db: float | None = None,
    workers: int | None = None,
    **changes: Any,
) -> "DataSet":
    """Simulate a built-in study or a TOML file into `out`. `changes` replace further fields of the study."""
    from hifrelay.sim import parallel
    from hifrelay.sim.dataset import DataSet, write_dataset

    simulation = simulation_for(study, out, snr_db, per_class=per_class, seed=seed, **changes)
    write_dataset(Path(out), simulation.study, parallel.simulate(simulation, workers))
    return DataSet(out)


def train(
    data: DataLike,
    *,
    method: str = "default",
    features: str = "default",
    select: str | None = None,
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    **reading: Any,
) -> Model:
    """Train on what the device's C computes.

    `params` holds the method's settings, as `--set`, `--pool` and `--search` give them.
    `reading` is `channels`, `rate_hz` and `line_hz`, for a list of recordings.
    """
    from hifrelay.train.fitting import Recipe, train_model

    options = ReadOptions(**reading, required=feature_set(features).roles)
    return train_model(
        as_data(data, options), Recipe(method, features, seed, params=dict(params or {}), select=select)
    )


def evaluate(
    data: DataLike, model: ModelLike = None, *, settings: SettingsLike = None, **reading: Any
) -> dict[str, Any]:
    """The scores that `hifrelay evaluate --json` prints."""
    from hifrelay.train.evaluation import evaluate_model

    loaded = as_model(model)
    options = ReadOptions(**reading, required=required_roles(loaded))
    return evaluate_model(loaded, as_data(data, options), as_settings(settings))


def cross_validate(
    data: DataLike,
    *,
    folds: int = 10,
    repeats: int = 1,
    method: str = "default",
    features: str = "default",
    select: str | None = None,
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    **reading: Any,
) -> dict[str, Any]:
    """The scores that `hifrelay evaluate --folds N --json` prints."""
    from hifrelay.train.evaluation import evaluate_recipe
    from hifrelay.train.fitting import Recipe

    options = ReadOptions(**reading, required=feature_set(features).roles)
    return evaluate_recipe(
        Recipe(method, features, seed, params=dict(params or {}), select=select),
        as_data(data, options),
        folds,
        repeats,
    )


def generate_c(
    model: ModelLike, out: PathName, *, settings: SettingsLike = None, prefix: str = "hif"
) -> list[Path]:
    """Write the model as a freestanding C library in the folder `out`, and name its files."""
    from hifrelay.codegen.export import export_library

    return export_library(as_model(model), Path(out), as_settings(settings), prefix)


def build(
    model: ModelLike, board: str, out: PathName | None = None, *, settings: SettingsLike = None
) -> "Image":
    """A flashable image, with its `files` and sizes. They stay in the cache unless `out` names a folder."""
    from hifrelay.hil.firmware import build_firmware

    return build_firmware(as_model(model), board, as_settings(settings), out_dir=Path(out) if out else None)


def hil(
    data: DataLike,
    board: str,
    model: ModelLike = None,
    *,
    port: str | None = None,
    settings: SettingsLike = None,
    limit: int | None = None,
    **reading: Any,
) -> "Comparison":
    """Compare a board's every decision with the host's; emulated unless `port` is given. Check `.passed`."""
    from hifrelay.hil.comparison import compare
    from hifrelay.hil.target import open_targets

    loaded = as_model(model)
    opened = as_data(data, ReadOptions(**reading, required=required_roles(loaded)))
    with open_targets(loaded, board, port) as targets:
        return compare(loaded, opened, targets, as_settings(settings), limit)
