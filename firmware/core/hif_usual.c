#include "hif_usual.h"

/* Rises slowly, so that a fault that builds up still comes to stand out. */
static int32_t learn_level(int32_t usual, int32_t level, int32_t gain_q15, int32_t least)
{
    return hif_max(hif_toward(usual, gain_q15 == HIF_ONE_Q15 ? level : hif_min(level, 2 * usual), gain_q15),
                   least);
}

/* The least values are what white noise of `least` a phasor would give. */
static void learn_levels(hif_levels *usual, const hif_levels *now, int32_t gain_q15, int32_t least)
{
    usual->change = learn_level(usual->change, now->change, gain_q15, least);
    usual->distortion = learn_level(usual->distortion, now->distortion, gain_q15, 6 * least);
    usual->step = learn_level(usual->step, now->step, gain_q15, least + (least >> 1));
    usual->flicker = learn_level(usual->flicker, now->flicker, gain_q15, 10 * least);
    usual->even = learn_level(usual->even, now->even, gain_q15, 7 * least);
    usual->stray = learn_level(usual->stray, now->stray, gain_q15, least);
}

static int32_t residual_least(const hif_change *change, const hif_cycle *now, const hif_settings *settings)
{
    return change->residual_read ? hif_max(hif_mul_q15(now->least, settings->residual_gain >> 1), 2)
                                 : now->least;
}

void hif_usual_learn_noise(hif_change *change, const hif_cycle *now, const hif_settings *settings)
{
    const hif_levels *a = &change->signal[0].now, *b = &change->signal[1].now, *c = &change->signal[2].now;
    const hif_levels *residual = &change->signal[HIF_RESIDUAL].now;
    hif_levels level = change->usual;
    level.step = hif_median(a->step, b->step, c->step);
    level.flicker = hif_median(a->flicker, b->flicker, c->flicker);
    level.even = hif_median(a->even, b->even, c->even);
    level.stray = hif_median(a->stray, b->stray, c->stray);
    learn_levels(&change->usual, &level, HIF_ONE_Q15 / HIF_USUAL_CYCLES, now->least);

    level = change->usual_residual;
    level.flicker = hif_min(level.flicker, residual->flicker + (residual->flicker >> 1));
    level.even = hif_min(level.even, residual->even + (residual->even >> 1));
    learn_levels(&change->usual_residual, &level, HIF_ONE_Q15 / 8, residual_least(change, now, settings));
}

void hif_usual_learn(hif_change *change, const hif_cycle *now, int32_t gain_q15, const hif_settings *settings)
{
    learn_levels(&change->usual, &now->pooled, gain_q15, now->least);
    learn_levels(&change->usual_residual, &change->signal[HIF_RESIDUAL].now, gain_q15,
                 residual_least(change, now, settings));
    change->usual_balanced =
        learn_level(change->usual_balanced, now->unrest.balanced, gain_q15, 2 * now->least);
}
