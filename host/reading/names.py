"""What a channel's name, phase field and unit say that it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hifrelay.host.reading.source import Channel

_PHASES = {
    **dict.fromkeys(("a", "l1", "r", "an", "ag", "l1n", "l1e"), "a"),
    **dict.fromkeys(("b", "l2", "s", "y", "bn", "bg", "l2n", "l2e"), "b"),
    **dict.fromkeys(("c", "l3", "t", "cn", "cg", "l3n", "l3e"), "c"),
    **dict.fromkeys(("n", "g", "e", "0", "o", "res", "gnd", "neutral", "residual", "ground", "earth"), "n"),
}
_PHASE = "|".join(sorted(_PHASES, key=len, reverse=True))
_CYRILLIC = str.maketrans("авсо", "abco")
# In order of trust. A match is cut out of the name, and what remains tells one circuit from another.
_PATTERNS = (
    # IA, I_L1, 3I0; and SEL's IAW, whose last letter is the winding
    re.compile(rf"(?<![a-z])(?:3(?=[iuv][0o]))?(?P<of>[iuv])[ _.:(-]?(?P<phase>{_PHASE})(?=[w-z]?(?![a-z]))"),
    re.compile(r"(?<=\d[a-z])(?P<of>[iuv])(?P<phase>[abc0n])$"),  # 010BIA
    re.compile(r"(?<![a-z])(?P<of>)(?P<phase>l[123]|[abcn]|neutral|residual)(?![a-z\d])"),  # Phase A current
)
# These mean a phase only when all three are there: a lone I1 is a sequence current, and Isrc a source.
_SERIES = (
    (re.compile(r"(.*(?<![a-z])(?:[iuv](?:abc)?|current|voltage))[ _]?[:(\[]?([123])[)\]]?"), "123"),
    (re.compile(r"([iuv][a-z_]{2,8}|[iuv][a-z])([abc])"), "abc"),
)
_WORDS = {
    "i": re.compile(r"current|curr\b|amps|strom|courant|corriente|电流|ток|(?<![a-z])i(?![a-z])"),
    "v": re.compile(r"volt(age)?|spannung|tension|电压|напр|(?<![a-z])[uv](?![a-z])"),
}
_DERIVED = re.compile(
    r"(?<![a-z])([iuv][abc]?rms|rms|mag|magnitude|ang|angle|phasor|freq|thd|seq|diff|bias|avg|[iuv]_?(ab|bc|ca))"
    r"(?![a-z])"
)


@dataclass(frozen=True)
class Meaning:
    role: str
    circuit: str  # equal for channels that belong together


def channel_meanings(channels: Sequence[Channel]) -> dict[int, Meaning]:
    """By index, for the channels that are a phase current, a residual current or a phase voltage."""
    written = {channel.name for channel in channels}
    names = _with_series_spelled([_normalised(channel.name) for channel in channels])
    found = {}
    for index, (channel, name) in enumerate(zip(channels, names, strict=True)):
        # GE relays store a phasor, `Ia` and `Ia Angle` with phase `_`, beside the waveform `IA`.
        phasor = channel.phase == "_" or f"{channel.name} Angle" in written
        if not phasor and (meaning := _meaning(channel, name)):
            found[index] = meaning
    for index, meaning in found.items():  # after red and yellow, B is blue: the third phase
        if meaning.role[1] == "b" and index - 1 in found and found[index - 1].role == meaning.role:
            before = f"{names[index - 1]} {channels[index - 1].phase.lower()}"
            if re.search(r"(?<![a-z])[iuv]?y(?![a-z])", before):
                found[index] = replace(meaning, role=meaning.role[0] + "c")
    return found


def _normalised(name: str) -> str:
    name = re.sub(r"^\d+: *", "", name[:200])  # a column's number
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower()
    return re.sub(r"(?<=[iu])\w(?![^\W\d_])", lambda match: match[0].translate(_CYRILLIC), name)


def _with_series_spelled(names: list[str]) -> list[str]:
    """`I1, I2, I3` and `Isa, Isb, Isc` are rewritten in the usual way."""
    for pattern, marks in _SERIES:
        matches = [pattern.fullmatch(name) for name in names]
        present = {match.groups() for match in matches if match}
        for index, match in enumerate(matches):
            if match and all((match[1], mark) in present for mark in marks):
                phase = "abc"[marks.index(match[2])]
                stem = match[1].removesuffix("abc")
                names[index] = f"{stem[0]}{phase} {stem[1:]}" if marks == "abc" else f"{stem} {phase}"
    return names


def _meaning(channel: Channel, name: str) -> Meaning | None:
    if _DERIVED.search(name) or channel.phase.lower() in ("ab", "bc", "ca", "ac"):
        return None
    stated = None if channel.phase == "0" else _PHASES.get(channel.phase.lower())  # 0 is also a filler
    matches = [match for pattern in _PATTERNS for match in reversed(list(pattern.finditer(name)))]
    # Prefer a reading that agrees with the phase field, and any reading to `in`, which is also a word.
    matches.sort(key=lambda match: (stated not in (None, _PHASES[match["phase"]]), match[0] == "in"))
    match = matches[0] if matches else None
    phase = stated or (_PHASES[match["phase"]] if match else None)
    quantity = _quantity(channel.unit, name, match["of"] if match else "")
    if not phase or not quantity or quantity + phase == "vn":
        return None
    if match and _PHASES[match["phase"]] == phase:
        name = f"{name[: match.start()]} {name[match.end() :]}"
    # A phase letter may come twice (`SBUS A 25 A`) or end a node's name (`FAULTA`).
    name = re.sub(rf"(?<![a-z]){phase}(?![a-z])" if match else rf"{phase}(?![a-z])", " ", name)
    circuit = channel.circuit if len(channel.circuit) > 2 else ""  # shorter ones number the inputs
    words = re.findall(r"[^\W_]+", _WORDS[quantity].sub(" ", f"{name} {circuit}"))
    return Meaning(quantity + phase, " ".join(word for word in words if word not in ("phase", "ph")))


def _quantity(unit: str, name: str, letter: str) -> str:
    """`i`, `v`, or nothing. The name is asked only when there is no unit."""
    if unit.lower() not in ("", "none", "-", "counts", "raw"):
        return {"A": "i", "V": "v"}.get(unit, "")
    return letter.replace("u", "v") or next((key for key, words in _WORDS.items() if words.search(name)), "")
