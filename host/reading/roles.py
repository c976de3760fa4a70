"""Which channel is which: from names, phase fields and units, or from `--channels`. Never by guessing."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from hifrelay.base.errors import InputError
from hifrelay.host.reading.columns import split_unit
from hifrelay.host.reading.names import Meaning, channel_meanings
from hifrelay.host.reading.options import ReadOptions
from hifrelay.host.reading.ratios import RATIO_KEYS, parse_ratio
from hifrelay.host.reading.source import Channel, Source
from hifrelay.host.recording import PHASE_CURRENTS, PHASE_VOLTAGES

ROLES = (*PHASE_CURRENTS, "in", *PHASE_VOLTAGES)
OTHER_ROLES = ("vn", "ia2", "ib2", "ic2", "in2")  # taken only when named so and required, or by --channels
LISTED_CHANNELS = 12


@dataclass(frozen=True)
class Roles:
    indexes: dict[str, int]  # into the source's channels
    circuits: list[dict[str, int]]  # the sets of phase currents that the file holds
    problem: str | None  # why a required role is absent
    ratios: dict[str, float]  # `ct` and `vt`, where given


def assign_roles(source: Source, options: ReadOptions) -> Roles:
    channels = source.channels
    meanings = channel_meanings(channels)
    given, ratios = _given_roles(source, options)
    chosen = {role: index for role, index in given.items() if index is not None}
    if set(options.required) - set(ROLES):  # a model of two circuits names both outright
        named = {channel.name.lower(): index for index, channel in enumerate(channels)}
        chosen = {role: named[role] for role in options.required if role in named} | chosen

    currents = _circuits(meanings, PHASE_CURRENTS)
    for roles, circuits in (
        (PHASE_CURRENTS, currents),
        (PHASE_VOLTAGES, _circuits(meanings, PHASE_VOLTAGES)),
    ):
        own = {role: chosen[role] for role in roles if role in chosen}
        fitting = [circuit for circuit in circuits if own.items() <= circuit.items()]
        if len(fitting) > 1 and not own:
            fitting = [circuit for circuit in fitting if _beside_ia(circuit.get(roles[0]), chosen, meanings)]
        if len(fitting) == 1:
            chosen = {
                role: index for role, index in fitting[0].items() if index not in chosen.values()
            } | chosen

    neutrals = [
        index for index, meaning in meanings.items() if meaning.role == "in" and index not in chosen.values()
    ]
    if len(neutrals) > 1 or len(currents) > 1:
        neutrals = [index for index in neutrals if _beside_ia(index, chosen, meanings)]
    neutrals = [index for index in neutrals if channels[index].name.lower() == "in"] or neutrals
    if len(neutrals) == 1:
        chosen.setdefault("in", neutrals[0])
    if options.required == ("ia",) and len(channels) == 1 and channels[0].unit != "V":
        chosen.setdefault("ia", 0)

    order = [*ROLES, *sorted(chosen.keys() - set(ROLES))]
    indexes = {role: chosen[role] for role in order if role in chosen and given.get(role, 0) is not None}
    absent = [role for role in options.required if role not in indexes]
    return Roles(indexes, currents, _problem(channels, absent, currents) if absent else None, ratios)


def channels_option(channels: Sequence[Channel], circuit: dict[str, int]) -> str:
    return ",".join(f"{role}={channels[index].number}" for role, index in circuit.items())


def _beside_ia(index: int | None, chosen: dict[str, int], meanings: dict[int, Meaning]) -> bool:
    ia = meanings.get(chosen.get("ia", -1))
    return ia is not None and index is not None and meanings[index].circuit == ia.circuit


def _circuits(meanings: dict[int, Meaning], roles: Sequence[str]) -> list[dict[str, int]]:
    """Sets of phases that belong together. A lone phase beside a set, such as a fault current, is none."""
    found = [(index, meaning) for index, meaning in meanings.items() if meaning.role in roles]
    if len({meaning.role for _, meaning in found}) == len(found):
        return [{meaning.role: index for index, meaning in found}] if found else []
    named: dict[str, list[dict[str, int]]] = defaultdict(lambda: [{}])
    for index, meaning in found:
        if meaning.role in named[meaning.circuit][-1]:
            named[meaning.circuit].append({})
        named[meaning.circuit][-1][meaning.role] = index
    circuits = [circuit for alike in named.values() for circuit in alike]
    sets = [circuit for circuit in circuits if len(circuit) > 1]
    lone = {pair for circuit in circuits if len(circuit) == 1 for pair in circuit.items()}
    # Phases whose names share nothing, as in F1-IA, F2-IB, F3-IC, are a set when they are neighbours.
    for role, index in lone:
        if role == roles[0] and (roles[1], index + 1) in lone and (roles[2], index + 2) in lone:
            sets.append({role: index + step for step, role in enumerate(roles)})
    return sorted(sets or circuits, key=lambda circuit: min(circuit.values()))


def _given_roles(source: Source, options: ReadOptions) -> tuple[dict[str, int | None], dict[str, float]]:
    """Parse `--channels`. A role with nothing after its `=` is left out of the recording."""
    given: dict[str, int | None] = {}
    ratios = {}
    known = list(dict.fromkeys((*ROLES, *OTHER_ROLES, *options.required)))
    for item in re.split(r"[,;](?=\s*\w+\s*=)", options.channels.strip(" ,")) if options.channels else ():
        role, equals, name = (part.strip() for part in item.partition("="))
        role = role.lower()
        if role in RATIO_KEYS:
            ratios[role] = parse_ratio(role, name)
            continue
        if not equals or role not in known:
            raise InputError(
                f"--channels: {item!r} is not ROLE=CHANNEL, with a role from {', '.join(known)}, "
                "nor ct=RATIO or vt=RATIO"
            )
        index = _find_channel(source, role, name) if name else None
        if role in given or (index is not None and index in given.values()):
            raise InputError(f"--channels: {item.strip()!r} repeats a role or a channel")
        given[role] = index
    return given, ratios


def _find_channel(source: Source, role: str, name: str) -> int:
    channels = source.channels
    spellings = (
        lambda channel: str(channel.number) == name,
        lambda channel: channel.name == name,
        lambda channel: channel.name.lower().split() == name.lower().split(),
        lambda channel: channel.name.lower().split() == split_unit(name)[0].lower().split(),
        lambda channel: not name.isdigit() and " ".join(name.split()) in " ".join(channel.name.split()),
    )
    for spelled in spellings:
        found = [index for index, channel in enumerate(channels) if spelled(channel)]
        if len(found) == 1:
            return found[0]
        if found:
            numbers = ", ".join(str(channels[index].number) for index in found)
            raise InputError(
                f"{source.path}: --channels {role}={name}: channels {numbers} have that name; give a number"
            )
    raise InputError(
        f"{source.path}: --channels {role}={name}: no such channel; the file has {_listing(channels)}"
    )


def _listing(channels: Sequence[Channel]) -> str:
    shown = [
        f"{channel.number} {channel.name[:100]!r}" if channel.name else f"column {channel.number}"
        for channel in channels
    ]
    return _shortened(shown, ", ")


def _shortened(items: Sequence[str], separator: str) -> str:
    more = len(items) - LISTED_CHANNELS
    return separator.join(items[:LISTED_CHANNELS]) + (
        f" and {more} more (see `hifrelay inspect`)" if more > 0 else ""
    )


def _problem(channels: Sequence[Channel], absent: Sequence[str], circuits: Sequence[dict[str, int]]) -> str:
    if len(circuits) > 1 and set(absent) & set(PHASE_CURRENTS):
        names = [", ".join(channels[index].name for index in circuit.values()) for circuit in circuits]
        choices = [
            f"{channels_option(channels, one)} ({name})" for one, name in zip(circuits, names, strict=True)
        ]
        listed = _shortened(choices, "; ")
        return f"holds {len(circuits)} sets of currents; choose one with --channels: {listed}"
    example = ",".join(f"{role}=NAME" for role in absent)
    return (
        f"no channel is clearly {', '.join(absent)}; "
        f"give --channels {example} (a name or a number) from: {_listing(channels)}"
    )
