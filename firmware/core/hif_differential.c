#include "hif_differential.h"

#include "hif_differential_features.h"

#define ONE_FRAME 65536
#define USUAL_SHIFT 6 /* the usual restraint follows over 16 cycles */

static const int16_t sines[HIF_POINTS + HIF_POINTS / 4] = HIF_SINES;

void hif_extractor_init(hif_extractor *line, const hif_settings *settings)
{
    (void)settings;
    line->until_point = ONE_FRAME;
    line->due = HIF_POINTS;
}

/* Points lie on straight lines between frames. At 60 Hz and 4,800 frames a second, they are the frames. */
static void take_frame(hif_extractor *line, const int16_t *frame, int32_t frames_per_point)
{
    for (; line->until_point <= ONE_FRAME; line->until_point += frames_per_point) {
        for (int channel = 0; channel < HIF_CHANNELS; channel++) {
            const int32_t last = line->last_frame[channel];
            line->points[channel][line->oldest] =
                (int16_t)(last + (((frame[channel] - last) * (line->until_point >> 2)) >> 14));
        }
        line->oldest = line->oldest == HIF_POINTS - 1 ? 0 : line->oldest + 1;
        line->due--;
    }
    line->until_point -= ONE_FRAME;
    for (int channel = 0; channel < HIF_CHANNELS; channel++) {
        line->last_frame[channel] = frame[channel];
    }
}

/* Where the ring begins only turns every phasor alike. The sums stay under 2^30. */
static hif_phasor fundamental(const int16_t points[HIF_POINTS])
{
    hif_phasor sum = {0, 0};
    for (int i = 0; i < HIF_POINTS; i++) {
        sum.re += points[i] * sines[i + HIF_POINTS / 4];
        sum.im += points[i] * sines[i];
    }
    sum.re /= HIF_POINTS;
    sum.im /= HIF_POINTS;
    return sum;
}

/* Returns whether the line is disturbed. */
static bool measure(hif_extractor *line, const hif_settings *settings)
{
    hif_phasor residual = {0, 0};
    bool disturbed = false;
    line->surged = false;
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        const hif_phasor local = fundamental(line->points[phase]);
        const hif_phasor remote = fundamental(line->points[HIF_PHASES + phase]);
        const hif_phasor differential = hif_sum(local, remote);
        residual = hif_sum(residual, differential);
        line->local[phase] = hif_to_polar(local).size;
        line->differential[phase] = hif_to_polar(differential).size;
        line->restraint[phase] = line->local[phase] + hif_to_polar(remote).size;

        int32_t *usual = &line->usual_restraint[phase];
        *usual = line->started ? *usual : line->restraint[phase];
        const int32_t change = line->restraint[phase] - *usual;
        const int32_t notable = (*usual >> 2) + settings->differential_pickup;
        *usual += change >> USUAL_SHIFT;
        line->surged |= change > notable;
        disturbed |= hif_abs(change) > notable || line->differential[phase] > settings->differential_pickup;
    }
    line->residual = hif_to_polar(residual).size;
    line->started = true;
    return disturbed;
}

size_t hif_extract(hif_extractor *line, const hif_settings *settings, const int16_t *frames, size_t count,
                   hif_feature *features, hif_step_kind *step)
{
    const int32_t frames_per_point = settings->period / HIF_POINTS;
    size_t used = 0;
    while (used < count && line->due > 0) {
        take_frame(line, frames + used++ * HIF_CHANNELS, frames_per_point);
    }
    if (line->due <= 0) {
        line->due += HIF_POINTS / HIF_STEPS_PER_CYCLE;
        *step = measure(line, settings) ? HIF_STEP_ACTIVE : HIF_STEP_QUIET;
        hif_differential_features(line, settings, features);
    }
    return used;
}
