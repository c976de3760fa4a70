/* Test mode: the relay runs on samples from the host instead of the ADC, and sends back every decision. */
#ifndef HIF_TEST_MODE_H
#define HIF_TEST_MODE_H

#include "protocol.h"

/* Each answers its request. `relay` is shared with service, which is suspended while a test lasts. */
void test_mode_begin(hif_relay *relay, const begin_request *begin);
void test_mode_feed(hif_relay *relay, const samples_request *samples, const uint8_t *coded, size_t bytes);
void test_mode_resend(const resend_request *resend);
void test_mode_hang(uint32_t run);

/* Returns the device to service, if a test is on. */
void test_mode_end(void);

/* Ends the test if the host has fallen silent. */
void test_mode_poll(void);
bool test_mode_active(void);

#endif
