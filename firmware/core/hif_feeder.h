/* The extractor for three phase currents: a decision every half cycle, and features every cycle. */
#ifndef HIF_FEEDER_H
#define HIF_FEEDER_H

#include "hif_bands.h"
#include "hif_crest_step.h"
#include "hif_jump.h"
#include "hif_load.h"
#include "hif_spell.h"
#include "hif_strikes.h"

#define HIF_USES_STRIKES \
    (HIF_USES(STRIKE_COUNT) || HIF_USES(STRIKE_SPAN) || HIF_USES(STRIKE_SINCE) || HIF_USES(STRIKE_GROUND) || \
     HIF_USES(STRIKE_OVER_LOAD) || HIF_USES(LOAD_RISE) || HIF_USES(RESIDUAL_OVER_LOAD))
#define HIF_USES_JUMP \
    (HIF_USES(JUMP) || HIF_USES(JUMP_RISE) || HIF_USES(JUMP_SECOND) || HIF_USES(JUMP_THIRD) || \
     HIF_USES(JUMP_GROUND))
#define HIF_USES_CREST_STEP \
    (HIF_USES(CREST_STEP_OVER_NOISE) || HIF_USES(CREST_STEP) || HIF_USES(CREST_STEP_AGE))

typedef struct {
    hif_meter meter;
    hif_currents currents;
    hif_load load; /* kept here, since a reset of the supervisor must not make a standing fault the load */
    hif_change change;
    hif_bands bands;
    hif_spell spell;
#if HIF_USES_STRIKES
    hif_strikes strikes;
#endif
#if HIF_USES_JUMP
    hif_jump jump;
#endif
#if HIF_USES_CREST_STEP
    hif_crest_step crest_step;
#endif
    hif_sampler sampler;
} hif_extractor;

void hif_extractor_init(hif_extractor *feeder, const hif_settings *settings);

/* Takes frames up to the next decision, and returns how many. Sets `*step` if it reached one. */
size_t hif_extract(hif_extractor *feeder, const hif_settings *settings, const int16_t *frames, size_t count,
                   hif_feature *features, hif_step_kind *step);

#endif
