"""The streaming fixed-point wavelet bank, generated as C."""

from hifrelay.codegen.templating import render
from hifrelay.codegen.wavelet.design import design_bank


def bank_sources(wavelet: str = "db4", levels: int = 5, peaks: bool = False) -> dict[str, str]:
    """`hif_bank.h` and `hif_bank.c` for a Daubechies wavelet or symlet, named as in PyWavelets.

    With `peaks` the bank also keeps each band's largest coefficient, and is C on every core.
    """
    bank = design_bank(wavelet, levels)
    return {name: render(f"{name}.j2", bank=bank, peaks=peaks) for name in ("hif_bank.h", "hif_bank.c")}
