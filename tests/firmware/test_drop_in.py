"""The folder that `codegen` writes, inside other people's builds."""

import shutil

import numpy as np
import pytest

from hifrelay.codegen.compiler import run_tool
from hifrelay.codegen.export import export_library
from hifrelay.codegen.linked import Linked
from hifrelay.codegen.model import save_model
from hifrelay.hil import tools
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import prepare
from tests.firmware.bench_rig import needs
from tests.hil.rig import feeder, rule_model

needs_cmake = pytest.mark.skipif(
    not (shutil.which("cmake") and shutil.which("c++")), reason="needs CMake and a C++ compiler"
)

TWO_RELAYS = r"""
#include <cstdio>
#include "east_relay.h"
#include "west_relay.h"

static east_relay east;
static west_relay west;

int main()
{
    std::FILE *file = std::fopen("frames", "rb");
    east_init(&east, &east_default_settings);
    west_init(&west, &west_default_settings);
    for (int16_t frame[EAST_CHANNELS]; std::fread(frame, sizeof frame, 1, file);) {
        const east_decision *one;
        const west_decision *other;
        east_step(&east, frame, 1, &one);
        west_step(&west, frame, 1, &other);
        if (one && other) std::printf("%d %d\n", one->outputs, other->outputs);
    }
}
"""

PICO_PROGRAM = """
#include "hardware/adc.h"
#include "hif_relay.h"
#include "pico/stdlib.h"

static hif_relay relay;

int main(void)
{
    adc_init();
    gpio_init(2);
    gpio_set_dir(2, GPIO_OUT);
    hif_init(&relay, &hif_default_settings);
    for (;;) {
        int16_t frame[HIF_CHANNELS] = {0};
        for (unsigned input = 0; input < 3; input++) {
            adc_select_input(input);
            frame[input] = (int16_t)((adc_read() - 2048) * 16);
        }
        const hif_decision *decision;
        hif_step(&relay, frame, 1, &decision);
        if (decision) gpio_put(2, decision->outputs & HIF_OUTPUT_TRIP);
    }
}
"""


def cmake(folder, lines, *options):
    (folder / "CMakeLists.txt").write_text("\n".join(["cmake_minimum_required(VERSION 3.13)", *lines]))
    run_tool(["cmake", "-B", "build", *options], folder)
    run_tool(["cmake", "--build", "build"], folder)


@needs_cmake
def test_two_models_in_one_cpp_program_each_decide_as_the_host_does(tmp_path):
    models = {"east": rule_model(48), "west": rule_model(120)}
    for prefix, model in models.items():
        export_library(model, tmp_path / prefix, prefix=prefix)
    (tmp_path / "main.cpp").write_text(TWO_RELAYS)
    project = ["project(two C CXX)", "add_subdirectory(east)", "add_subdirectory(west)"]
    program = ["add_executable(two main.cpp)", "target_link_libraries(two PRIVATE east_relay west_relay)"]
    cmake(tmp_path, project + program, "-DCMAKE_CXX_FLAGS=-Wall -Wextra -pedantic -Werror")

    stimulus = prepare(feeder(0.8, 30), models["east"])
    stimulus.frames.tofile(tmp_path / "frames")
    outputs = np.loadtxt(run_tool([str(tmp_path / "build/two")], tmp_path).splitlines(), int).T
    assert outputs.tolist() == [Relay(model).run(stimulus)["outputs"].tolist() for model in models.values()]
    assert outputs[0, -1] != outputs[1, -1]


@pytest.mark.slow
@needs_cmake
@needs(tools.GCC)
def test_a_pico_sdk_project_builds_against_it(pico_sdk, tmp_path):
    model = rule_model()
    export_library(model, tmp_path / "relay")
    (tmp_path / "main.c").write_text(PICO_PROGRAM)
    lines = [
        "include(${PICO_SDK_PATH}/pico_sdk_init.cmake)",
        "project(example C CXX ASM)",
        "pico_sdk_init()",
        "add_subdirectory(relay)",
        "add_executable(example main.c)",
        "target_link_libraries(example PRIVATE hif_relay pico_stdlib hardware_adc)",
    ]
    cmake(tmp_path, lines, f"-DPICO_SDK_PATH={pico_sdk}", "-DPICO_NO_PICOTOOL=1")
    (program,) = (path for path in (tmp_path / "build").glob("example*") if path.suffix in ("", ".elf"))
    linked = {symbol.name for symbol in Linked(program.read_bytes()).functions.values()}
    assert {"hif_step", "hif_bank_push", "hif_classify", "adc_init"} <= linked


def test_codegen_replaces_its_own_files_and_no_others(cli, tmp_path):
    save_model(rule_model(), tmp_path / "model.json")

    def codegen(folder, *options):
        return cli("codegen", "--model", tmp_path / "model.json", "--out", folder, *options)

    first = codegen(tmp_path / "relay", "--json").json
    assert sorted(first["files"]) == sorted(map(str, (tmp_path / "relay").iterdir()))
    assert codegen(tmp_path / "relay").status == 0
    assert "folder of its own" in codegen(tmp_path / "relay", "--prefix", "other").err
    assert "prefix '9;'" in codegen(tmp_path / "new", "--prefix", "9;").err

    (tmp_path / "CMakeLists.txt").write_text("project(mine)")
    assert codegen(tmp_path).status == 2
    assert (tmp_path / "CMakeLists.txt").read_text() == "project(mine)"
    assert not list(tmp_path.glob("*.c"))
