/* A core's two timers, which count an event down to 0 and then raise their interrupt. */
#pragma once
#include <eshmem/linkage.h>

ESHMEM_BEGIN_C

typedef enum { E_CTIMER_0, E_CTIMER_1 } e_ctimer_id_t;

/* What a timer counts. */
typedef enum {
  E_CTIMER_OFF, E_CTIMER_CLK, E_CTIMER_IDLE,
  E_CTIMER_IALU_INST = 4, E_CTIMER_FPU_INST, E_CTIMER_DUAL_INST,
  E_CTIMER_E1_STALLS, E_CTIMER_RA_STALLS,
  E_CTIMER_EXT_FETCH_STALLS = 12, E_CTIMER_EXT_LOAD_STALLS
} e_ctimer_config_t;

#define E_CTIMER_MAX (~0)

/* Each of these returns the timer's count. */
unsigned e_ctimer_get(e_ctimer_id_t timer);
unsigned e_ctimer_set(e_ctimer_id_t timer, unsigned count);
unsigned e_ctimer_start(e_ctimer_id_t timer, e_ctimer_config_t event);
unsigned e_ctimer_stop(e_ctimer_id_t timer);

/* Spins until the timer has counted these cycles. */
void e_wait(e_ctimer_id_t timer, unsigned cycles);

ESHMEM_END_C
