"""The field protocol, on feeders that training never saw: `make field-trial`. Everything is simulated."""

import argparse
from collections.abc import Iterator
from itertools import chain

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
from hifrelay.train.event_scores import event_scores, is_false_alarm
from hifrelay.train.event_trials import Trial, run_trials

FAULTS = ((("hif",), 2000), (("lg", "llg", "lllg", "ll"), 300), (("intermittent_arc",), 200))
HEALTHY_S = 3600
# Arc models that share their physics are left out together. The key is their name in the study.
FAMILIES = {
    ("diode", "stochastic"): ("diode", "constant_diode", "stochastic"),
    ("dynamic", "cassie"): ("dynamic", "cassie"),
    ("nonlinear", "curve"): ("nonlinear", "curve"),
    ("mayr",): ("mayr",),
}


def unseen(only: tuple[str, ...], per_class: int) -> Simulation:
    return Simulation(load_study("field", split="test", only=only, per_class=per_class))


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
        rates = (
            event_scores(run_trials(each, records, Settings(), whole_dial=False), Settings().sensitivity)
            for each in (shipped.fit_shipped(batches, arc_models), model)
        )
        yield (", ".join(names), *(percent(scores["hif"]["from_5_a"]["rate"]) for scores in rates))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.field", description=__doc__)
    parser.add_argument("--model", help="default: the shipped model")
    parser.add_argument("--hours", type=int, default=1, help="healthy hours, each on the next feeder")
    parser.add_argument("--left-out", action="store_true", help="only leave out each family of arc models")
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    if arguments.left_out:
        print_table(("arc models", "left out", "trained on"), left_out(model), "HIF alarms, 5 A and over")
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
