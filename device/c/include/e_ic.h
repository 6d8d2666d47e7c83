/* Interrupts. A lower number has the higher priority. */
#pragma once
#include <e_types.h>

ESHMEM_BEGIN_C

/* Number 8, the hardware barrier's, has no name here, since programs give it one themselves. */
typedef enum {
  E_SYNC, E_SW_EXCEPTION, E_MEM_FAULT, E_TIMER0_INT, E_TIMER1_INT, E_MESSAGE_INT,
  E_DMA0_INT, E_DMA1_INT, E_USER_INT = 9
} e_irq_type_t;

/* A handler is declared with __attribute__((interrupt)). Older ones take a meaningless int. */
typedef void (*e_irqhandler_t)(void);
typedef void (*sighandler_t)(int);

void e_irq_attach(e_irq_type_t interrupt, e_irqhandler_t handler);
#define e_irq_attach(number, handler) (e_irq_attach)((number), (e_irqhandler_t)(handler))

/* E_TRUE keeps one interrupt, or all, from being taken. */
void e_irq_mask(e_irq_type_t interrupt, e_bool_t is_masked);
void e_irq_global_mask(e_bool_t is_masked);

/* Raise an interrupt on a core of the workgroup, or forget that it is pending there. */
void e_irq_set(unsigned row, unsigned column, e_irq_type_t interrupt);
void e_irq_clear(unsigned row, unsigned column, e_irq_type_t interrupt);

ESHMEM_END_C
