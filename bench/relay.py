"""The whole relay beside the same relay built from CMSIS-DSP and an emlearn forest, in emulated instructions.

Both compute the shipped model's features, and are trained on the microgrid study. The peer takes its wavelet
bank, harmonics, polar forms, sines and logarithms from CMSIS-DSP. For the rest, such as following the load
and the protection elements, it runs our C, compiled with its own flags. The specialised peer is harder to
beat: it inlines the bank's kernels, and keeps our phasor arithmetic.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from bench.cmsis import PEER_BUILDS, PeerBuild, build_peer, peer_source
from bench.core_relay import ENTRY_POINTS, core_relay, decide, with_driver
from bench.forest import emlearn_code
from bench.row import Row
from hifrelay.base.errors import CheckError
from hifrelay.base.progress import track
from hifrelay.codegen.boards import BOARDS, Board
from hifrelay.codegen.features import feature_set
from hifrelay.codegen.layout import STEP_ACTIVE
from hifrelay.codegen.library import library_sources
from hifrelay.codegen.model import Model
from hifrelay.hil.counting import Program
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import Stimulus, prepare
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from hifrelay.train.fitting import Recipe, Trainer
from hifrelay.train.shipped import template

TRAINING_SEED, TEST_SEED = 21, 22
TRAINING_PER_CLASS, TEST_PER_CLASS = 60, 30
TRIAL_FRAMES = 4800  # to choose among the peer's builds
FOREST_SIZES = (1, 3, 5, 9, 17, 33, 65)

_PHASOR_KERNELS = (
    *(f"BasicMathFunctions/arm_{name}_q31" for name in ("abs", "dot_prod", "shift")),
    *(f"CommonTables/arm_{name}" for name in ("common_tables", "const_structs")),
    "ComplexMathFunctions/arm_cmplx_mag_q31",
    "ControllerFunctions/arm_sin_cos_q31",
    *(f"FastMathFunctions/arm_{name}_q15" for name in ("cos", "sin", "vlog")),
    *(f"FastMathFunctions/arm_{name}_q31" for name in ("atan2", "divide", "sqrt")),
    "StatisticsFunctions/arm_mean_q31",
    *(f"TransformFunctions/arm_{name}_q31" for name in ("cfft", "cfft_radix4", "rfft")),
    *(f"TransformFunctions/arm_{name}" for name in ("bitreversal", "bitreversal2")),
)
_REPLACED = {
    "hif_math.c": ("hif_to_polar", "hif_unit_q30", "hif_unit_q15", "hif_log2"),
    "hif_spectrum.c": ("hif_spectrum_measure",),
}
# emlearn's integer interface gives a class, and no votes.
_FOREST_ADAPTER = """#include "hif_model.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
%s
void hif_classify(const hif_feature *features, uint16_t votes[HIF_CLASSES], uint16_t fired[HIF_MEMBERS])
{
    const int32_t winner = classify(features);
    for (int32_t label = 0; label < HIF_CLASSES; label++) votes[label] = label == winner ? HIF_VOTE_ONE : 0;
}
"""


def _accuracy(relay: Relay, stimuli: Sequence[Stimulus], labels: NDArray[np.intp]) -> float:
    return float(np.mean([relay.run(stimulus)["verdict"][-1] for stimulus in stimuli] == labels))


def _equal_forest(
    trainer: Trainer, model: Model, stimuli: Sequence[Stimulus], labels: NDArray[np.intp]
) -> tuple[dict[str, str], str]:
    """Our library with the smallest forest that is as accurate as its rules, and the figures."""
    ours, sources = _accuracy(Relay(model), stimuli, labels), library_sources(model)
    for trees in FOREST_SIZES:
        forest = RandomForestClassifier(trees, random_state=0).fit(trainer.steps.X, trainer.steps.y)
        sources["hif_classifier.c"] = _FOREST_ADAPTER % emlearn_code(forest)
        if (theirs := _accuracy(Relay(model, sources), stimuli, labels)) >= ours:
            break
    return sources, f"accuracy {ours:.1%}, and {theirs:.1%} with {trees} trees"


def _peer(library: dict[str, str], board: Board, peer: PeerBuild) -> Program:
    sources = with_driver(library) | {
        f"hif_bank.{end}": peer_source(f"cmsis_relay_bank.{end}") for end in "ch"
    }
    if peer.specialised:
        return build_peer(sources, ENTRY_POINTS, board.cpu, peer)
    for name, functions in _REPLACED.items():
        sources[name] = "".join(f"#pragma weak {function}\n" for function in functions) + sources[name]
    turns = np.outer([1, 2], np.arange(32)) * 2 * np.pi / 32
    waves = np.rint(np.stack([np.cos(turns), np.sin(turns)], axis=1) * (2**31 - 1)).astype(int).tolist()
    table = str(waves).translate(str.maketrans("[]", "{}"))
    sources["phasors.c"] = f"#define WAVES {table}\n" + peer_source("cmsis_relay_phasors.c")
    return build_peer(sources, ENTRY_POINTS, board.cpu, peer, _PHASOR_KERNELS)


def _run(program: Program, model: Model, stimuli: Sequence[Stimulus]) -> tuple[float, NDArray[np.void]]:
    decisions = np.concatenate([decide(program, model, stimulus) for stimulus in stimuli])
    return program.instructions / sum(len(stimulus.frames) for stimulus in stimuli), decisions


def _agreement(ours: NDArray[np.void], theirs: NDArray[np.void]) -> float:
    """The share of features within one unit of ours. Those that are ratios of noise differ by rounding."""
    if len(ours) != len(theirs) or not np.allclose(ours["current"], theirs["current"], rtol=1e-3):
        raise CheckError("the peer measures other currents than ours")
    active = ours["classified"] == STEP_ACTIVE
    return float(np.mean(np.abs(ours["features"][active].astype(int) - theirs["features"][active]) <= 1))


def _board_rows(
    board: Board, model: Model, library: dict[str, str], stimuli: Sequence[Stimulus], accuracies: str
) -> Iterator[Row]:
    ours, decisions = _run(core_relay(model, board), model, stimuli)
    if decisions.tobytes() != np.concatenate([Relay(model).run(stimulus) for stimulus in stimuli]).tobytes():
        raise CheckError(f"the relay on {board.cpu} differs from the host")
    for case, specialised in (("CMSIS-DSP and emlearn", False), ("the same, specialised", True)):
        builds = [peer for peer in PEER_BUILDS if peer.specialised == specialised]
        programs = {peer: _peer(library, board, peer) for peer in track(builds, f"{board.cpu}: {case}")}
        trial = replace(stimuli[0], frames=stimuli[0].frames[:TRIAL_FRAMES])
        best = min(builds, key=lambda peer: _run(programs[peer], model, [trial])[0])
        programs[best].instructions = 0
        theirs, peer_decisions = _run(programs[best], model, stimuli)
        agreement = _agreement(decisions, peer_decisions)
        if agreement < 2 / 3:
            raise CheckError(f"{case} on {board.cpu}: only {agreement:.0%} of its features are like ours")
        note = f"emulated; {accuracies}; {agreement:.0%} of features alike; peer {best.compiler} {best.flags}"
        yield Row(f"{board.cpu}; {case}", ours, theirs, "instructions/frame", note)


def run() -> Iterator[Row]:
    training = Simulation(load_study("microgrid", seed=TRAINING_SEED, per_class=TRAINING_PER_CLASS))
    shipped = template()
    computable = feature_set(shipped.feature_set).computable
    unused = {feature.name for feature in computable} - {feature.name for feature in shipped.features}
    trainer = Trainer(list(track(training, "Simulating")), Recipe(omit=tuple(unused)))
    model = trainer.fit()
    records = list(Simulation(load_study("microgrid", seed=TEST_SEED, per_class=TEST_PER_CLASS)))
    stimuli = [prepare(record.recording, model) for record in records]
    labels = np.array([model.classes.index(record.truth.label) for record in records])
    library, accuracies = _equal_forest(trainer, model, stimuli, labels)
    for board in BOARDS.values():
        # Classes take turns, so these are of four classes.
        yield from _board_rows(board, model, library, stimuli[1:8:2], accuracies)
