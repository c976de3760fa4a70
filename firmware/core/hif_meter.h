/* Phasors of the last whole cycle, renewed every half cycle, and the line frequency that they reveal.
 * Currents are in 1/256 count, peak. */
#ifndef HIF_METER_H
#define HIF_METER_H

#include "hif_sampler.h"

#define HIF_RESIDUAL HIF_PHASES
#define HIF_SIGNALS (HIF_PHASES + 1)
#define HIF_PERIOD_HISTORY 5

typedef struct {
    int32_t halves;     /* half cycles so far, up to a limit */
    bool cycle_ended;   /* this half ends a cycle; otherwise only harmonics 0 to 2 are new */
    bool residual_read; /* the residual came from its own input, not from adding the phases */
    bool settled;       /* the frequency has been found */
    int32_t residual_wait;
    int32_t period, period_before; /* frames a cycle, Q16: the one in use, and the last cycle's */
    int32_t measured_periods[HIF_PERIOD_HISTORY];
    hif_polar fundamental[HIF_PHASES];
    hif_polar cycle_before[HIF_PHASES];
    hif_spectrum spectrum[HIF_SIGNALS];
} hif_meter;

/* The state must be zeroed. */
void hif_meter_init(hif_meter *meter, hif_sampler *sampler, const hif_settings *settings);

/* Call when a half cycle has ended. */
void hif_meter_update(hif_meter *meter, hif_sampler *sampler, const hif_settings *settings);

/* The spectrum of any channel's last whole cycle. */
void hif_meter_channel(const hif_sampler *sampler, int channel, int harmonics, hif_spectrum *spectrum);

#endif
