from pathlib import Path

import pytest

from hifrelay.base.errors import InputError
from hifrelay.host.reading import ReadOptions
from hifrelay.host.reading.roles import assign_roles
from hifrelay.host.reading.source import Channel, Source


def roles(text, channels=None, **options):
    """`text` lists channels as name|unit|phase|circuit."""
    listed = [Channel(n, *item.split("|")) for n, item in enumerate(text.split(","), 1)]
    found = assign_roles(Source(Path("f"), listed, None, None), ReadOptions(channels, **options))
    return found.problem or " ".join(f"{role}={index + 1}" for role, index in found.indexes.items())


@pytest.mark.parametrize(
    "text",
    [
        "ia,ib,ic", "I_A,I_B,I_C", "IL1,IL2,IL3", "I L1,I L2,I L3", "I1|A,I2|A,I3|A", "IR,IS,IT", "IR,IY,IB",
        "IAW,IBW,ICW", "I(A),I(B),I(C)", "Phase A Current,Phase B Current,Phase C Current",
        "currentA,currentB,currentC", "Current L1,Current L2,Current L3", "Iabc:1,Iabc:2,Iabc:3",
        "L1|A,L2|A,L3|A", "CH1|A|A,CH2|A|B,CH3|A|C", "x|A|R,y|A|Y,z|A|B", "F1-IA|A,F2-IB|A,F3-IC|A",
        "010BIA|A,010BIB|A,010BIC|A", "Ia|A,Iв|A,Iс|A", "A相电流,B相电流,C相电流",  # noqa: RUF001
        "Line A IA,Line A IB,Line A IC",
        "Bay I1 Ia,Bay I1 Ib,Bay I1 Ic", "Isa|A,Isb|A,Isc|A", "Ia_load,Ib_load,Ic_load",
        "IA,IB,IC,IA RMS,IB RMS,IC RMS", "IA,IB,IC,IA_MAG,IB_MAG,IC_MAG", "IA,IB,IC,IAB,IBC,ICA",
        "IA,IB,IC,I1,I2",
        "IA|A|A,IB|A|B,IC|A|C,Ia|A|_,Ib|A|_,Ic|A|_", "S A|A,S B|A,S C|A,FAULTA|A|A", "IA|A,IB|A,IC|A,IA|deg",
    ],
)  # fmt: skip
def test_vendors_names(text):
    assert roles(text) == "ia=1 ib=2 ic=3"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("UL1E|V,UL2E|V,UL3E|V,IL1,IL2,IL3,IE,UEN|V", "ia=4 ib=5 ic=6 in=7 va=1 vb=2 vc=3"),
        ("Ic,Ib,Ia,3I0,Uab|V,Ubc|V", "ia=3 ib=2 ic=1 in=4"),
        ("I1|A,I2|A,I3|A,U21|V,U32|V,U13|V", "ia=1 ib=2 ic=3"),
        ("J1 IA,J1 IB,J1 IC,K1 IG,J1 IG", "ia=1 ib=2 ic=3 in=5"),
        ("IA,IB,IC,IN,IG", "ia=1 ib=2 ic=3 in=4"),
        ("ia,ib,ic,B1 Ua,B1 Ub,B1 Uc,B2 Ua,B2 Ub,B2 Uc", "ia=1 ib=2 ic=3"),
    ],
)
def test_residual_and_voltages(text, expected):
    assert roles(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "IAW,IBW,ICW,IAX,IBX,ICX",
        "ia,ib,ic,ia2,ib2,ic2",
        "IA,IB,IC,IA,IB,IC",
        "F1-IA,F2-IB,F3-IC,M1-IA,M2-IB,M3-IC",
        "IA,IB,IC,I1,I2,I3",
    ],
)
def test_several_circuits_are_listed(text):
    assert "2 sets of currents" in roles(text) and "ia=4,ib=5,ic=6" in roles(text)


@pytest.mark.parametrize(
    "text",
    [
        "CH1|A,CH2|A,CH3|A",
        "a,b,c",
        "Input 1,Input 2,Input 3",
        "Ia,Ib,Isrc",
        "IA|V,IB|V,IC|V",
        "IA|A,IC|A",
        "I0|A,I1|A,I2|A",
        "Ia|pu,Ib|pu,Ic|pu",
    ],
)
def test_what_is_unclear_is_not_guessed(text):
    assert "--channels" in roles(text)


def test_channels_option():
    two = "HV IA,HV IB,HV IC,HV IN,LV IA,LV IB,LV IC,LV IN"
    assert roles(two, "ia=5, IB = lv ib,ic=7") == roles(two, "ia=LV IA") == "ia=5 ib=6 ic=7 in=8"
    assert roles(two, "ia=1,in=") == "ia=1 ib=2 ic=3"
    assert roles(two, "ia=2,ib=3,ic=1,in=") == "ia=2 ib=3 ic=1"
    assert roles("CH1", required=("ia",)) == "ia=1"


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("ia", "not ROLE=CHANNEL"),
        ("ix=1", "not ROLE=CHANNEL"),
        ("ia=9", "no such channel"),
        ("ia=1,ib=1", "repeats"),
        ("ia=x", "channels 1, 2 have"),
    ],
)
def test_a_wrong_channels_option(option, message):
    with pytest.raises(InputError, match=message):
        roles("x,x,y", option)
