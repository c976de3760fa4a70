"""The field protocol, on feeders that training never saw: `make field-trial`. Everything is simulated."""

import argparse
from collections.abc import Iterator
from itertools import chain
from typing import Any

from joblib import Parallel, delayed

from hifrelay.cli.output import percent, print_table
from hifrelay.cli.score_tables import event_tables
from hifrelay.codegen.model import Model, load_model
from hifrelay.codegen.settings import Settings
from hifrelay.host.events import Event, events_of
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import prepare
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from hifrelay.train import shipped
from hifrelay.train.scores.event_scores import event_scores, is_false_alarm
from hifrelay.train.scores.event_trials import Trial, run_trials

FAULTS = ((("hif",), 2000), (("lg", "llg", "lllg", "ll"), 300), (("intermittent_arc",), 200))
HEALTHY_S = 3600
# Arc models that share their physics are left out together. The key is their name in the study.
FAMILIES = {
    ("diode", "stochastic"): ("diode", "constant_diode", "stochastic"),
    ("dynamic", "cassie"): ("dynamic", "cassie"),
    ("nonlinear", "curve"): ("nonlinear", "curve"),
    ("mayr",): ("mayr",),
}
FRONT_ENDS: dict[str, dict[str, float]] = {
    "8.7 bits, as the Pico": {"effective_bits": 8.7, "residual_share": 0},
    "12 bits": {"effective_bits": 12, "residual_share": 0},
    "12 bits and the residual input": {"effective_bits": 12, "residual_share": 1},
}
BANDS = ("1 to 2 A", "2 to 5 A", "5 to 10 A", "10 to 20 A", "20 to 50 A")


def unseen(only: tuple[str, ...], per_class: int, sensor: dict[str, Any] | None = None) -> Simulation:
    return Simulation(load_study("field", split="test", only=only, per_class=per_class, sensor=sensor))


def hif_scores(done: list[Trial]) -> dict[str, Any]:
    return event_scores(done, Settings().sensitivity)["hif"]


def front_ends(model: Model) -> Iterator[tuple[str, ...]]:
    for name, sensor in FRONT_ENDS.items():
        simulation = unseen(("hif",), 600, sensor)
        done = run_trials(model, simulation, Settings(), whole_dial=False)
        for wires, four_wire in (("three", False), ("four", True)):
            feeders = {site.settings.name for site in simulation.sites if site.four_wire == four_wire}
            bands = hif_scores([trial for trial in done if trial.truth.feeder in feeders])["by_current"]
            yield (name, wires, *(percent(bands[band]["rate"]) for band in BANDS))


def healthy_events(model: Model, number: int) -> list[Event]:
    """One relay, never restarted, through an hour of wandering load."""
    running, events = None, []
    for piece in Simulation(load_study("nuisance")).healthy(HEALTHY_S, number=number):
        stimulus = prepare(piece, model)
        running = running or Relay(model).start(stimulus.config)
        events += events_of(running.feed(stimulus.frames), stimulus, model, with_rules=False)
    return events


def trials(model: Model) -> list[Trial]:
    simulations = [Simulation(load_study("nuisance")), *(unseen(*each) for each in FAULTS)]
    done = Parallel(-1)(delayed(run_trials)(model, each, Settings()) for each in simulations)
    return list(chain.from_iterable(done))


def left_out(model: Model) -> Iterator[tuple[str, ...]]:
    """Retrains the shipped model without each family of arcs, and tests it on that family."""
    batches = [shipped.simulate_batch(number) for number in range(len(shipped.BATCHES))]
    for names, arc_models in FAMILIES.items():
        records = unseen(names, 400)[:]
        models = (shipped.fit_shipped(batches, arc_models), model)
        scores = (hif_scores(run_trials(each, records, Settings(), whole_dial=False)) for each in models)
        yield (", ".join(names), *(percent(each["from_5_a"]["rate"]) for each in scores))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.field", description=__doc__)
    parser.add_argument("--model", help="default: the shipped model")
    parser.add_argument("--hours", type=int, default=1, help="healthy hours, each on the next feeder")
    parser.add_argument("--left-out", action="store_true", help="only leave out each family of arc models")
    parser.add_argument("--front-ends", action="store_true", help="only compare ADCs and feeders")
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    if arguments.left_out:
        print_table(("arc models", "left out", "trained on"), left_out(model), "HIF alarms, 5 A and over")
        return
    if arguments.front_ends:
        print_table(("front end", "wires", *BANDS), front_ends(model), "HIF alarms")
        return
    for table in event_tables(event_scores(trials(model), Settings().sensitivity)):
        print_table(table.header, table.rows, table.title)
    hours = Parallel(-1)(delayed(healthy_events)(model, number) for number in range(arguments.hours))
    rows = [
        (number, sum(event.level == "pickup" for event in events), sum(map(is_false_alarm, events)))
        for number, events in enumerate(hours, 1)
    ]
    print_table(("hour", "pickups", "false alarms"), rows, "Continuous healthy load")


if __name__ == "__main__":
    main()
