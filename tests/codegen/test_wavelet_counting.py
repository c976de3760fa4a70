import pytest

from bench.counting import build
from bench.m4_timing import CycleCounter
from hifrelay.hil.counting import CORES


def function(body):
    return {"f.c": f'__attribute__((naked)) void f(void) {{ __asm__(".syntax unified; {body}"); }}'}


@pytest.mark.parametrize("core", CORES)
def test_counts_a_loop(core):
    program = build(
        function("movs r1, #0; 1: adds r1, #3; subs r0, #1; bne 1b; movs r0, r1; bx lr"), ["f"], core
    )
    assert program.call("f", 10) == 30
    assert program.instructions == 1 + 3 * 10 + 2


def test_counts_wide_and_skipped_instructions():
    program = build(
        function("cmp r0, #1; it eq; moveq r0, #9; mla r0, r0, r0, r0; bx lr"), ["f"], "cortex-m4"
    )
    assert program.call("f", 2) == 6
    assert program.instructions == 5


def test_catches_a_lost_register():
    with pytest.raises(RuntimeError, match="register"):
        build(function("movs r4, #0; bx lr"), ["f"], "cortex-m0plus").call("f")


def test_m4_cycles_match_a_hand_count():
    body = "push {r4, lr}; 1: ldr r1, [sp]; ldr r2, [sp]; udiv r1, r1, r0; subs r0, #1; bne 1b; pop {r4, pc}"
    program = build(function(body), ["f"], "cortex-m4")
    counter = CycleCounter(program)
    program.call("f", 3)
    # The call and two of the three branches refill the pipeline.
    assert counter.cycles == 3 + 3 * (2 + 1 + 12 + 1 + 1) + 3 + 3 * 2
