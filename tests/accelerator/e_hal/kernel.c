#include <e-lib.h>
#include <stdio.h>
#include <string.h>

#include "shared.h"

#define WORD(address) (*(volatile unsigned *)(address))

int contested;

__attribute__((interrupt)) static void count_signal(void) {
    WORD(SIGNALS)++;
}

int main(void) {
    e_memseg_t named;
    unsigned ball = e_emem_config.base + BALL;
    WORD(RUNS)++;
    switch (WORD(TASK)) {
    case IDENTIFY:
        memcpy((void *)GROUP, &e_group_config, sizeof e_group_config);
        memcpy((void *)EXTERNAL_MEMORY, &e_emem_config, sizeof e_emem_config);
        break;
    case COUNT:
        e_irq_attach(E_USER_INT, (sighandler_t)count_signal);
        e_irq_mask(E_USER_INT, E_FALSE);
        e_irq_global_mask(E_FALSE);
        for (;;) WORD(COUNTER)++;
    case ECHO:
        for (unsigned round = 0; round < ROUNDS; round++) {
            while (WORD(ball) != 2 * round + 1) {}
            WORD(ball) = 2 * round + 2;
        }
        break;
    case NAMED:
        if (e_shm_attach(&named, "second") == E_OK) WORD(named.ephy_base + 4) = WORD(named.ephy_base) + named.size;
        break;
    case PRINT:
        printf("core %#x prints\n", e_get_coreid());
        break;
    case SLEEP:
        e_wait(E_CTIMER_0, SLEEP_CYCLES);
        break;
    case MISALIGN:
        WORD(WORD(RUNS) + COUNTER) = 1;
        break;
    case WAIT:
        while (!WORD(COUNTER)) {}
        break;
    case RACE:
        *(int *)e_get_global_address(0, 0, &contested) = e_get_coreid();
        break;
    }
    WORD(DONE) = 1;
    /* The eSDK ignores this. */
    return 7;
}
