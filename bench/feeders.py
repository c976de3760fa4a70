"""A made-up utility feeder of any size, for timing and for checking the reduction of large networks."""

from pathlib import Path

import numpy as np

from hifrelay.sim.site import BUILT_IN_FEEDERS


def write_large_feeder(path: Path, poles: int) -> Path:
    """12.47 kV and 5 MW: a branching trunk, with a lateral and a split-phase service at each pole."""
    rng, kw = np.random.default_rng(0), 5000 / poles
    lines = [
        "New Circuit.large bus1=grid basekv=115 pu=1.03 MVAsc3=2000 MVAsc1=2000",
        f'Redirect "{BUILT_IN_FEEDERS / "conductors.dss"}"',
        "New Transformer.sub buses=[grid station] conns=[delta wye] kvs=[115 12.47] kvas=[20000 20000] xhl=9",
        "New Line.feeder bus1=station bus2=p0 linecode=main4 length=0.2 units=km",
        f"New Capacitor.bank bus1=p{poles // 2} kv=12.47 kvar=900",
    ]
    for pole in range(1, poles + 1):
        phase, parent = pole % 3 + 1, max(pole - 1 - int(rng.integers(4)) * (rng.random() < 0.3), 0)
        code = "thincable" if rng.random() < 0.15 else "main4"
        lines += [
            f"New Line.t{pole} bus1=p{parent} bus2=p{pole} linecode={code} length={10 / poles} units=km",
            f"New Line.l{pole} bus1=p{pole}.{phase} bus2=l{pole}.{phase} linecode=lateral"
            " length=0.1 units=km",
            f"New Transformer.s{pole} phases=1 windings=3 buses=[l{pole}.{phase} s{pole}.1.0 s{pole}.0.2]"
            f" kvs=[7.2 0.12 0.12] kvas=[{2 * kw} {2 * kw} {2 * kw}] %rs=[0.6 1.2 1.2] xhl=2 xht=2 xlt=1.4"
            " %imag=0.5 %noloadloss=0.2",
            f"New Load.h{pole} phases=2 bus1=s{pole}.1.2 kv=0.208 kw={kw * rng.uniform(0.5, 1.5)} pf=0.95",
        ]
    path.write_text("\n".join(lines) + "\n")
    return path
