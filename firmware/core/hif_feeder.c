#include "hif_feeder.h"

#include "hif_feeder_features.h"

#define ARMING_HALVES 4
#define USES_SPELL \
    (HIF_USES(SPELL_AGE) || HIF_USES(SPELL_STRONG) || HIF_USES(SPELL_SINCE_STRONG) || \
     HIF_USES(SPELL_PEAK) || HIF_USES(SPELL_GROUND) || HIF_USES(SPELL_LOAD) || HIF_USES(SPELL_RESIDUAL) || \
     HIF_USES(SPELL_RESIDUAL_LEFT) || HIF_VOLTAGE_CHANNEL >= 0)

void hif_extractor_init(hif_extractor *feeder, const hif_settings *settings)
{
    hif_meter_init(&feeder->meter, &feeder->sampler, settings);
}

size_t hif_extract(hif_extractor *feeder, const hif_settings *settings, const int16_t *frames, size_t count,
                   hif_feature *features, hif_step_kind *step)
{
    bool half_ended;
    const size_t used = hif_sampler_take(&feeder->sampler, frames, count, &half_ended);
    if (!half_ended) {
        return used;
    }
    *step = HIF_STEP_TICK;
    hif_meter_update(&feeder->meter, &feeder->sampler, settings);
    if (feeder->meter.halves > 1) {
        hif_currents_update(&feeder->currents, &feeder->meter, &feeder->sampler);
        hif_load_update(&feeder->load, &feeder->currents, settings);
    }
    if (!feeder->meter.cycle_ended) {
        return used;
    }
    hif_change_update(&feeder->change, &feeder->meter, settings);
    hif_bands_update(&feeder->bands, &feeder->sampler, &feeder->change, settings);
    if (USES_SPELL) {
        hif_spell_update(&feeder->spell, &feeder->sampler, &feeder->change);
    }
#if HIF_USES_STRIKES
    hif_strikes_update(&feeder->strikes, &feeder->meter, &feeder->sampler, feeder->spell.age);
#endif
#if HIF_USES_JUMP
    hif_jump_update(&feeder->jump, &feeder->meter, &feeder->sampler, feeder->spell.age);
#endif
#if HIF_USES_CREST_STEP
    hif_crest_step_update(&feeder->crest_step, &feeder->meter, settings);
#endif
    if (feeder->meter.halves > ARMING_HALVES) {
        hif_feeder_features(feeder, settings, features);
        *step = feeder->change.age || feeder->spell.age ? HIF_STEP_ACTIVE : HIF_STEP_QUIET;
    }
    return used;
}
