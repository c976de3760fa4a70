from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hifrelay.base.errors import InputError
from hifrelay.cli import options
from hifrelay.cli.output import note, print_json, print_table, say

if TYPE_CHECKING:
    from hifrelay.train.explanation import Explanation, Listing, Outline, RuleEntry, ScreenRule

_STRONGEST = 5
_MOST_USED = 10
_HOW_READ = {"list": "the first that holds fires", "table": "the one that holds fires"}


def command(
    data: Annotated[
        Path | None,
        typer.Argument(metavar="[DATA]", help="A data set, path,label list or feature table, with --index."),
    ] = None,
    index: Annotated[
        int | None, typer.Option("--index", metavar="N", help="The record or row of DATA, counting from 0.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option("--record", metavar="FILE", help="One recording to explain.")
    ] = None,
    model_file: options.ModelFile = None,
    settings_file: options.SettingsFile = None,
    channels: options.Channels = None,
    rate: options.Rate = None,
    line_hz: options.LineHz = None,
    as_json: options.Json = False,
) -> None:
    """List a model's features and rules, or show why one record got its verdict."""
    if (data is None) != (index is None) or (data and record):
        raise InputError("give DATA with --index N, or --record FILE, or neither to list the rules")
    from hifrelay.codegen.model import load_model
    from hifrelay.train import explanation

    model = load_model(model_file)
    path = data or record
    if path is None:
        whole = explanation.explain_model(model)
        if as_json:
            return print_json(asdict(whole))
        return _print_listing(whole) if isinstance(whole, explanation.Listing) else _print_outline(whole)

    from hifrelay.codegen.settings import load_settings
    from hifrelay.host.reading import ReadOptions

    found = explanation.explain_file(
        model, path, index, ReadOptions(channels, rate, line_hz), load_settings(settings_file)
    )
    for message in found.notes:
        note(f"note: {message}")
    return print_json(asdict(found)) if as_json else _print_explanation(found)


def _print_rule(rule: "RuleEntry") -> None:
    lines = [f"{'and' if place else ' if'} {condition}" for place, condition in enumerate(rule.when)]
    lines.append(
        f"{'then' if rule.when else 'otherwise'} {rule.then} ({rule.probabilities[rule.then]:.0%}); "
        f"covers {rule.covered} training rows ({rule.coverage:.1%}), {rule.correct} of them right"
    )
    for place, line in enumerate(lines):
        say(f"{'' if place else rule.number:>5}  {' ' if place < len(rule.when) else ''}{line}")


def _print_screen_rule(rule: "ScreenRule") -> None:
    say(f"{rule.number:>5}  odds x {rule.odds:<6.3g} if {' and '.join(rule.when) or 'anything'}")


def _print_features(features: list[dict[str, Any]]) -> None:
    rows = ((each["name"], f"{each['share']:.1%}", each["unit"], each["description"]) for each in features)
    print_table(
        ("name", "use", "unit", "meaning"), rows, "Features, with their share of its tests or weights"
    )


def _print_outline(whole: "Outline") -> None:
    say(f"Model {whole.hash[:16]}: {', '.join(whole.classes)}")
    _print_features(whole.features)
    say("", *whole.outline)


def _print_listing(listing: "Listing") -> None:
    say(f"Model {listing.hash[:16]}: {', '.join(listing.classes)}")
    say(f"The members' probabilities are averaged. Flash: about {listing.flash_bytes / 1024:.1f} KiB.")
    _print_features(listing.features)
    for member in listing.members:
        say()
        say(f"{member.name}: {len(member.rules)} rules; {_HOW_READ[member.form]}")
        for rule in member.rules:
            _print_rule(rule)
    if listing.screen:
        say()
        say(f"arc screen: {len(listing.screen)} rules; each that holds changes the odds of an arc.")
        say("The screen sets the arc classes' share of the vote, and the members divide each share.")
        for screen_rule in listing.screen:
            _print_screen_rule(screen_rule)


def _print_explanation(found: "Explanation") -> None:
    say(f"Verdict: {found.verdict}" + ("" if found.time_s is None else f", from {found.time_s:.4f} s"))
    if found.label is not None:
        say(f"Labelled: {found.label}")
    for member in found.members:
        say()
        say(f"{member.name}{', chiefly (a missing value brings in other rules)' if member.shared else ''}:")
        _print_rule(member.rule)
        for place, (name, value) in enumerate(member.values.items()):
            say(f"{'' if place else 'here':>11} {name} = {value}")
    if found.reasons:
        say("", *found.reasons)
        print_table(("feature", "here"), list(found.values.items())[:_MOST_USED], "The most used features")
    if found.screen:
        say()
        say(f"arc screen, the strongest of {len(found.screen)} rules that held:")
        for rule in found.screen[:_STRONGEST]:
            _print_screen_rule(rule)
    columns = [*(member.probabilities for member in found.members), found.probabilities]
    total = "screened" if found.screen else "average" if found.members else "vote"
    print_table(
        ("class", *(member.name for member in found.members), total),
        (
            (name, *(f"{column[name]:.1%}" for column in columns))
            for name in sorted(found.probabilities, key=lambda name: -found.probabilities[name])
        ),
        "Votes",
    )
