/* The cycle counter, as programs for ARL's OpenSHMEM use it. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Starts timer 0 afresh. */
void ctimer_start(void) __asm__("__eshmem_ctimer_start");
/* Its value, which counts down and stops at 0 after seven seconds. */
unsigned int ctimer(void) __asm__("__eshmem_ctimer");
/* Cycles as nanoseconds at 600 MHz. */
unsigned int ctimer_nsec(unsigned int cycles) __asm__("__eshmem_ctimer_nsec");

#ifdef __cplusplus
}
#endif
