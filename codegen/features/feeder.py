"""Features of three phase currents. firmware/core/hif_feeder_features.c computes them.

The *lead* phase is the one that changed most, so no default feature names a phase. A *change* is against
the baseline, and an *own* change is what is left when the part common to the three phases is removed.
An *episode* runs from a change until the baseline takes it in; episodes close together form a *spell*.
"""

from dataclasses import replace

from hifrelay.codegen.features.definition import Feature, FeatureSet, FrontEnd, log_feature


def _ratio(name: str, description: str) -> Feature:
    return log_feature(name, "", description)


def _cycles(name: str, description: str) -> Feature:
    return Feature(name=name, unit="cycles", description=description)


def _angle(name: str, description: str) -> Feature:
    return Feature(name=name, unit="deg", description=description, scale=360 / 1024)


def _signed(name: str, description: str) -> Feature:
    return Feature(name=name, description=description, scale=1 / 512)


_BANDS = range(1, 6)

_CHANGE = (
    _cycles("age", "age of the episode; 0 outside one"),
    log_feature("onset_change", "A", "largest phase change in the episode's first whole cycle"),
    _ratio("onset_over_load", "onset change over that phase's load"),
    _ratio("onset_second", "second-largest onset change over the largest"),
    _ratio("onset_third", "smallest onset change over the largest"),
    _ratio("onset_ground", "residual onset change over the largest phase change"),
    _angle("onset_angle", "lead of the onset change over the load current"),
    _ratio("onset_offset", "DC part of the onset change over its fundamental"),
    *(_ratio(f"onset_d{band}", f"onset burst in wavelet band d{band} over the change") for band in _BANDS),
    log_feature("onset_edge", "A", "onset burst in bands d2 to d4, which is larger behind less inductance"),
    Feature(name="onset_sag", description="fall of the total current in the next cycles", scale=1 / 4096),
    log_feature("change", "A", "own change of the lead phase"),
    _ratio("change_over_wander", "own change over its usual size"),
    _ratio("change_second", "own change of the next phase over the lead's"),
    _ratio("change_ground", "residual change over the lead's own change"),
    _angle("change_angle", "lead of the own change over the load current"),
    _ratio("growth", "own change now over that at onset"),
    _ratio("over_peak", "own change now over its peak in the episode"),
    _ratio("offset", "DC part of the change over its fundamental"),
    _ratio("even", "even harmonics of the change over its fundamental"),
    _ratio("third", "third harmonic of the change over its fundamental"),
    _ratio("fifth", "fifth harmonic of the change over its fundamental"),
    _ratio("seventh", "seventh harmonic of the change over its fundamental"),
    _signed("peakiness", "third harmonic in phase with the change's crest, as behind a gap"),
    _angle("third_angle", "lead of the third harmonic over the change's crest"),
    _angle("fifth_angle", "lead of the fifth harmonic over the change's crest"),
    _ratio("even_over_noise", "even harmonics of the change over the noise"),
    _ratio("third_over_noise", "third harmonic of the change over the noise"),
    _ratio("distortion_second", "harmonic change of the next phase over the lead's"),
    _ratio("crest_over_noise", "crest of the change's waveform over the noise"),
    _ratio("jitter", "cycle-to-cycle randomness of the change, over the change"),
    _ratio("jitter_over_wander", "randomness of the change over its size before the episode"),
    _ratio("flicker", "cycle-to-cycle randomness of the harmonics, over the change"),
    _ratio("flicker_over_noise", "randomness of the harmonics over the noise"),
    _ratio("flicker_second", "randomness of the next phase's harmonics over the lead's"),
    _signed("residual_peakiness", "peakiness of the residual change"),
    _ratio("residual_even", "even harmonics of the residual change over its fundamental"),
    _ratio("residual_over_noise", "harmonics of the residual change over its noise"),
    _ratio("residual_flicker", "randomness of the residual's harmonics over its noise"),
    *(_ratio(f"rise_d{band}", f"wavelet band d{band} now over before the episode") for band in _BANDS),
)

_EARTH = (
    log_feature("earth_change", "A", "new current to earth"),
    _signed(
        "earth_peakiness", "earth current's third harmonic in phase with its crest, over its fundamental"
    ),
    _signed(
        "earth_skew", "earth current's third harmonic out of phase with its crest, as behind an inductance"
    ),
    _signed("earth_fifth", "earth current's fifth harmonic in phase with its crest"),
    _signed("earth_fifth_skew", "earth current's fifth harmonic out of phase with its crest"),
    _signed(
        "earth_zero_slope", "earth current's slope at zero crossing over a sine's; near 0 if an arc goes out"
    ),
    _signed("earth_zero_level", "earth current where its fundamental crosses zero, over that fundamental"),
    _ratio("earth_peak_over_noise", "earth current's peaky third harmonic over the noise"),
    _ratio("earth_peak_over_stray", "earth current's peaky third harmonic over its own spread"),
    _ratio(
        "earth_peak_over_others",
        "earth current's peaky third harmonic over the other phases' change in the third",
    ),
    _ratio("earth_asymmetry", "difference between the earth current's two crests, over its fundamental"),
    _ratio("earth_asymmetry_over_noise", "difference between the earth current's crests, over the noise"),
    _ratio(
        "earth_asymmetry_over_flicker", "difference between the earth current's crests, over its randomness"
    ),
    _ratio("earth_flicker", "randomness of the earth current's even harmonics, over its fundamental"),
    _ratio("earth_flicker_over_noise", "randomness of the earth current's even harmonics, over the noise"),
    _ratio("earth_flicker_second", "randomness of even harmonics in the other phases over the lead's"),
    _ratio("earth_stray_over_noise", "spread of the earth current's third harmonic over the usual spread"),
    _ratio("earth_stray_over_flicker", "earth current's third-harmonic spread over its even randomness"),
    _ratio("earth_jitter_over_flicker", "randomness of the earth current's fundamental over its harmonics'"),
    _ratio("earth_clarity", "earth current's peaky third harmonic over the most that could hide it"),
    _ratio("earth_unrest", "earth current's greatest of randomness, spread and asymmetry, over their noise"),
)

_SPELL = (
    _cycles("spell_age", "cycles since the spell began"),
    _cycles("spell_strong", "cycles of the spell with over half its peak current change"),
    _cycles("spell_since_strong", "cycles since the spell last had over half its peak current change"),
    _ratio("spell_peak", "peak current change of the spell over the load"),
    _ratio("spell_ground", "peak residual change of the spell over its peak phase change"),
    _ratio("spell_load", "load now over before the spell"),
    _ratio("spell_residual", "residual change now over the load before the spell"),
    _ratio("spell_residual_left", "residual change now over its peak in the spell"),
)

_STRIKES = (
    _cycles("strike_count", "recent cycles with a strike: a sharp corner in a current"),
    _cycles("strike_span", "cycles from the first recent strike to the last"),
    _cycles("strike_since", "cycles since the last strike; 64 if there was none"),
    _ratio("strike_ground", "sharpest recent corner of the residual over that of the phases"),
    _ratio("strike_over_load", "sharpest recent corner over the largest recent load"),
    _ratio("load_rise", "load now over its recent least, which is large after energising"),
    _ratio("residual_over_load", "residual current now over the load"),
)

_JUMP = (
    log_feature("jump", "A", "largest phase change in the steepest recent jump of the currents"),
    Feature(
        name="jump_rise",
        description="share of the steepest jump made in a tenth of a cycle; larger behind less inductance",
        encoding="log2",
        scale=1 / 64,
    ),
    _ratio("jump_second", "second-largest phase change of the steepest jump over the largest"),
    _ratio("jump_third", "smallest phase change of the steepest jump over the largest"),
    _ratio("jump_ground", "residual change of the steepest jump over the largest phase change"),
)

_CREST_STEP = (
    Feature(
        name="crest_step_over_noise",
        description="likeliest lasting step in the current at a voltage crest, in standard errors",
        encoding="log2",
        scale=1 / 64,
    ),
    log_feature("crest_step", "A", "size of the likeliest step at a voltage crest, by the matched filter"),
    _cycles("crest_step_age", "cycles since the likeliest step at a voltage crest"),
)

_CURRENT = _CHANGE + _EARTH + _SPELL + _STRIKES + _JUMP + _CREST_STEP

_VOLTAGE = (
    _signed("voltage_dip", "lowest phase voltage of the spell over its value before"),
    _signed("voltage_low", "lowest phase voltage now over its value before the spell"),
    _signed("voltage_high", "highest phase voltage now over its value before the spell"),
    _ratio("voltage_shift", "neutral shift now over the phase voltage"),
    _ratio("voltage_shift_peak", "peak neutral shift of the spell over the phase voltage"),
    _ratio("voltage_shift_left", "neutral shift now over its peak in the spell"),
    _ratio("voltage_neutral", "zero-sequence voltage now over the mean phase voltage"),
    _cycles("voltage_shift_cycles", "cycles of the spell with over half the peak neutral shift"),
)

_PAPER = tuple(
    log_feature(f"energy_{phase}", "A^2", f"energy a sample in all wavelet bands of phase {phase}")
    for phase in "abc"
)


def _default_features(front_end: FrontEnd) -> tuple[Feature, ...]:
    return _CURRENT + (_VOLTAGE if "va" in front_end.channels else ())


def _wavelet_bank(*_: object) -> dict[str, str]:
    from hifrelay.codegen.wavelet import bank_sources

    return bank_sources("db4", 5)


_DEFAULT = FeatureSet(
    extractor="hif_feeder.h",
    supervisor="hif_protection.h",
    roles=("ia", "ib", "ic"),
    optional_roles=(("in",), ("va", "vb", "vc")),
    max_rate_hz=100_000,
    offered=_default_features,
    computable=_CURRENT + _VOLTAGE + _PAPER,
    generated=_wavelet_bank,
    scores="events",
    faint_sign=("crest_step_over_noise", 3.5),  # white noise alone passes this in about one step in thirty
)

FEATURE_SETS = {"default": _DEFAULT, "paper": replace(_DEFAULT, optional_roles=(), offered=lambda _: _PAPER)}
