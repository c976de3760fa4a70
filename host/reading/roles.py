"""Which channel is which: from names, phase fields and units, or from `--channels`. Never by guessing."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hifrelay.base.errors import InputError
from hifrelay.host.reading.columns import split_unit
from hifrelay.host.reading.options import ReadOptions
from hifrelay.host.reading.source import Channel, Source
from hifrelay.host.recording import PHASE_CURRENTS, PHASE_VOLTAGES

ROLES = (*PHASE_CURRENTS, "in", *PHASE_VOLTAGES)
OTHER_ROLES = ("vn", "ia2", "ib2", "ic2", "in2")  # taken only when named so and required, or by --channels
LISTED_CHANNELS = 12

_PHASES = {
    **dict.fromkeys(("a", "l1", "r", "an", "ag", "l1n", "l1e"), "a"),
    **dict.fromkeys(("b", "l2", "s", "y", "bn", "bg", "l2n", "l2e"), "b"),
    **dict.fromkeys(("c", "l3", "t", "cn", "cg", "l3n", "l3e"), "c"),
    **dict.fromkeys(("n", "g", "e", "0", "o", "res", "gnd", "neutral", "residual", "ground", "earth"), "n"),
}
_PHASE = "|".join(sorted(_PHASES, key=len, reverse=True))
_CYRILLIC = str.maketrans("авсо", "abco")
# In order of trust. A match is cut out of the name, and what remains tells one circuit from another.
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf"(?<![a-z])(?:3(?=[iuv][0o]))?(?P<quantity>[iuv])[ _.:(-]?(?P<phase>{_PHASE})(?:(?=[wxyz](?![a-z]))|(?![a-z]))",
        r"(?<=\d[a-z])(?P<quantity>[iuv])(?P<phase>[abc0n])$",
        r"(?<![a-z])(?P<phase>l[123]|[abcn]|neutral|residual)(?![a-z\d])",
        r"(?<![a-z])(?P<quantity>[iuv])[a-z]*[ _]?[:(\[]?(?P<phase>[123])[)\]]?$",
    )
]
_QUANTITY_WORDS = {
    "i": re.compile(
        r"current|curr\b|amps|strom|courant|corriente|电流|ток|(?<![a-z])i(?![a-z])|^i[a-z]*[ _:][abc]$"
    ),
    "v": re.compile(r"volt|spannung|tension|电压|напр|(?<![a-z])[uv](?![a-z])"),
}
_DERIVED = re.compile(
    r"(?<![a-z])(rms|mag|magnitude|ang|angle|phasor|freq|frequency|thd|seq|diff|bias|avg|[iuv]?_?(ab|bc|ca))(?![a-z])"
)


@dataclass(frozen=True)
class _Meaning:
    role: str
    circuit: str


@dataclass(frozen=True)
class Roles:
    indexes: dict[str, int]  # into the source's channels
    circuits: list[dict[str, int]]  # the sets of phase currents that the file holds
    problem: str | None  # why a required role is absent


def assign_roles(source: Source, options: ReadOptions) -> Roles:
    channels = source.channels
    meanings = _meanings(channels)
    given = _given_roles(source, options)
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
    if len(neutrals) == 1:
        chosen.setdefault("in", neutrals[0])
    if options.required == ("ia",) and len(channels) == 1 and channels[0].unit != "V":
        chosen.setdefault("ia", 0)

    order = [*ROLES, *sorted(chosen.keys() - set(ROLES))]
    indexes = {role: chosen[role] for role in order if role in chosen and given.get(role, 0) is not None}
    absent = [role for role in options.required if role not in indexes]
    return Roles(indexes, currents, _problem(channels, absent, currents) if absent else None)


def channels_option(channels: Sequence[Channel], circuit: dict[str, int]) -> str:
    return ",".join(f"{role}={channels[index].number}" for role, index in circuit.items())


def _beside_ia(index: int | None, chosen: dict[str, int], meanings: dict[int, _Meaning]) -> bool:
    ia = meanings.get(chosen.get("ia", -1))
    return ia is not None and index is not None and meanings[index].circuit == ia.circuit


def _meanings(channels: Sequence[Channel]) -> dict[int, _Meaning]:
    names = {channel.name for channel in channels}
    found = {
        index: meaning
        for index, channel in enumerate(channels)
        # GE relays store a phasor, `Ia` and `Ia Angle` with phase `_`, beside the waveform `IA`.
        if channel.phase != "_" and f"{channel.name} Angle" not in names
        and (meaning := _meaning(channel))
    }
    # In IR, IY, IB the B is blue, the third phase.
    for index, meaning in found.items():
        if meaning.role[1] == "b" and found.get(index - 1) == meaning and index - 2 in found:
            red = re.search(
                r"(?<![a-z])[iuv]?r(?![a-z])",
                f"{channels[index - 2].name} {channels[index - 2].phase}".lower(),
            )
            found[index] = replace(meaning, role=meaning.role[0] + "c") if red else meaning
    return found


def _meaning(channel: Channel) -> _Meaning | None:
    name = re.sub(r"^\d+: *", "", channel.name)  # a column's number
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower()
    name = re.sub(r"(?<=[iu])[а-я](?![а-я])", lambda match: match[0].translate(_CYRILLIC), name)  # noqa: RUF001
    if _DERIVED.search(name) or channel.phase.lower() in ("ab", "bc", "ca", "ac"):
        return None
    stated = _PHASES.get(channel.phase.lower()) if channel.phase.lower() not in ("0", "o") else None
    matches = [match for pattern in _PATTERNS for match in reversed(list(pattern.finditer(name)))]
    # `in` is also a word, and `I1` may be a sequence current; a plainer reading wins.
    matches.sort(key=lambda match: (_phase(match) != (stated or _phase(match)), match[0] == "in"))
    match = matches[0] if matches else None
    phase = stated or (_phase(match) if match else None)
    letter = (match.groupdict().get("quantity") or "").replace("u", "v") if match else ""
    worded = next((quantity for quantity, words in _QUANTITY_WORDS.items() if words.search(name)), "")
    unitless = channel.unit.lower() in ("", "none", "-", "counts", "raw") or (
        not channel.unit.isascii() and channel.unit != "°"
    )
    quantity = {"A": "i", "V": "v"}.get(channel.unit) or ((letter or worded) if unitless else "")
    if not phase or not quantity or quantity + phase == "vn":
        return None
    if match and _phase(match) == phase:
        name = name[: match.start()] + " " + name[match.end() :]
    # A phase letter may come twice (`SBUS A 25 A`) or end a node's name (`FAULTA`).
    name = re.sub(rf"(?<![a-z]){phase}(?![a-z])" if match else rf"{phase}(?![a-z])", " ", name)
    words = re.findall(
        r"[^\W_]+",
        _QUANTITY_WORDS[quantity].sub(" ", f"{name} {channel.circuit if len(channel.circuit) > 2 else ''}"),
    )
    return _Meaning(quantity + phase, " ".join(word for word in words if word not in ("phase", "ph")))


def _phase(match: re.Match[str]) -> str:
    return _PHASES.get(match["phase"]) or "abc"[int(match["phase"]) - 1]


def _circuits(meanings: dict[int, _Meaning], roles: Sequence[str]) -> list[dict[str, int]]:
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
    lone = [pair for circuit in circuits if len(circuit) == 1 for pair in circuit.items()]
    # Phases whose names share nothing, as in F1-IA, F2-IB, F3-IC, are a set when they are neighbours.
    for role, index in lone:
        if role == roles[0] and (roles[1], index + 1) in lone and (roles[2], index + 2) in lone:
            sets.append({role: index + step for step, role in enumerate(roles)})
    return sorted(sets or circuits, key=lambda circuit: min(circuit.values()))


def _given_roles(source: Source, options: ReadOptions) -> dict[str, int | None]:
    """Parse `--channels`. A role with nothing after its `=` is left out of the recording."""
    given: dict[str, int | None] = {}
    known = list(dict.fromkeys((*ROLES, *OTHER_ROLES, *options.required)))
    for item in re.split(r"[,;](?=\s*\w+\s*=)", options.channels.strip(" ,")) if options.channels else ():
        role, equals, name = (part.strip() for part in item.partition("="))
        role = role.lower()
        if not equals or role not in known:
            raise InputError(f"--channels: {item!r} is not ROLE=CHANNEL, with a role from {', '.join(known)}")
        index = _find_channel(source, role, name) if name else None
        if role in given or (index is not None and index in given.values()):
            raise InputError(f"--channels: {item.strip()!r} repeats a role or a channel")
        given[role] = index
    return given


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
        f"{channel.number} {channel.name!r}" if channel.name else f"column {channel.number}"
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
        choices = [
            f"{channels_option(channels, circuit)} ({', '.join(channels[index].name for index in circuit.values())})"
            for circuit in circuits
        ]
        return (
            f"holds {len(circuits)} sets of currents; choose one with --channels: {_shortened(choices, '; ')}"
        )
    example = ",".join(f"{role}=NAME" for role in absent)
    return f"no channel is clearly {', '.join(absent)}; give --channels {example} (a name or a number) from: {_listing(channels)}"
