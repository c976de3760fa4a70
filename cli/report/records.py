"""A card for each record: its waveforms, its events and the rules that fired."""

import re
from collections.abc import Sequence

import numpy as np

from hifrelay.api.examples import Example
from hifrelay.api.replayer import Replayed
from hifrelay.api.trace import Trace, gravity
from hifrelay.cli.report.page import Block, Card, Chart, Remark, Tone
from hifrelay.cli.report.recurrence import recurrence_chart
from hifrelay.cli.report.waveform import excerpt_chart, overview_chart
from hifrelay.cli.score_tables import Table
from hifrelay.codegen.model import QUIET_CLASS, Model
from hifrelay.host.events import Event, fired_rules

MOST_EVENTS = 16
MOST_EXPLAINED = 2
LEVEL_TONES: dict[str, Tone] = {"info": "plain", "pickup": "warn", "alarm": "bad", "trip": "bad"}
HOW_TO_READ = (
    "Currents are those that the relay was given. The db4 bands are drawn for the reader with PyWavelets, as "
    "rms in each half cycle; votes, events and rules are the C's own."
)


def event_text(event: Event) -> str:
    return f"{event.level}: {event.kind} {event.phases}".rstrip()


def example_card(example: Example, model: Model) -> Card:
    truth = example.truth
    facts = [
        f"True class {truth.label}",
        truth.phases and f"phase {truth.phases}",
        truth.surface,
        truth.fault_current_a
        and f"{truth.fault_current_a:,.{0 if truth.fault_current_a > 99 else 2}f} A in the fault",
        truth.load_a and f"{truth.load_a:.0f} A of load",
    ]
    badge = Remark(
        f"verdict: {example.verdict or 'none'}", "good" if example.verdict == truth.label else "bad"
    )
    blocks = (
        _trace_blocks(
            example.trace, example.events, model, None if truth.label == QUIET_CLASS else truth.onset_s
        )
        if example.trace
        else [Table("Rules that fired", (), [(rule,) for rule in fired_rules(model, example.fired[-1])])]
    )
    return Card(example.name, badge, " · ".join(str(fact) for fact in facts if fact), blocks)


def replay_card(result: Replayed, model: Model) -> Card:
    assert result.trace
    chief = max(result.events, key=gravity, default=None)
    badge = Remark(event_text(chief), LEVEL_TONES[chief.level]) if chief else Remark("no events", "good")
    if not result.verdict:
        badge = Remark("too short for the relay to arm", "warn")
    blocks: list[Block] = [Remark(note, "warn") for note in result.notes]
    if result.first_mismatch:
        blocks.append(
            Remark(f"The device differs at {result.first_mismatch}. This is the host's run.", "bad")
        )
    verdict = result.verdict or "none"
    about = f"{result.duration_s:,.3f} s · {result.decisions:,} decisions · last verdict: {verdict}"
    return Card(
        str(result.path), badge, about, blocks + _trace_blocks(result.trace, result.events, model, None)
    )


def with_glossary(cards: Sequence[Card], model: Model) -> list[Block]:
    """The cards, and then the meaning of each feature that their rules name."""
    tables = [
        block for card in cards for block in card.blocks if isinstance(block, Table) and not block.header
    ]
    words = {word for table in tables for (rule,) in table.rows for word in re.findall(r"\w+", str(rule))}
    rows = [
        (each.name, each.description) for each in model.features if each.name in words and each.description
    ]
    return [*cards, *([Table("Features in these rules", ("name", "meaning"), rows)] if rows else [])]


def _trace_blocks(trace: Trace, events: Sequence[Event], model: Model, onset_s: float | None) -> list[Block]:
    blocks: list[Block] = []
    if trace.duration_s > 1.01 * (trace.end_s - trace.start_s):
        blocks.append(Chart("", overview_chart(trace, events), wide=True))
    blocks.append(Chart("", excerpt_chart(trace, events, model.classes, onset_s), wide=True))
    if "ia2" in trace.waves and len(trace.verdicts):
        blocks.append(Chart("Recurrence plots, from the device's C", recurrence_chart(trace), wide=True))
    gravest = sorted(events, key=gravity, reverse=True)
    if events:
        rows = [
            (f"{event.time_s:.4f}", event.level, event.kind, event.phases or "-", event.element)
            for event in sorted(gravest[:MOST_EVENTS], key=lambda event: event.time_s)
        ]
        title = (
            "Events" if len(events) <= MOST_EVENTS else f"The gravest {MOST_EVENTS} of {len(events)} events"
        )
        blocks.append(Table(title, ("time, s", "level", "kind", "phases", "element"), rows))
    explained: dict[tuple[str, ...], Event] = {}
    for event in gravest:
        if event.rules and len(explained) < MOST_EXPLAINED:
            explained.setdefault(event.rules, event)
    reasons = [(f"{event.time_s:.4f} s, {event_text(event)}", rules) for rules, event in explained.items()]
    if not reasons and len(trace.verdicts):
        verdict = trace.verdicts[-1]
        step = int(np.argmax(trace.votes[:, verdict]))
        when = f"{trace.step_s[step]:.4f} s, the strongest vote for {model.classes[verdict]}"
        reasons = [(when, fired_rules(model, trace.fired[step]))]
    return blocks + [
        Table(f"Rules that fired at {when}", (), [(rule,) for rule in rules]) for when, rules in reasons
    ]
