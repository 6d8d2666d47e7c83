/* A core's two DMA channels. The runtime leaves alone each one that the program has named. */
#pragma once
#include <e_common.h>
#include <eshmem/linkage.h>
#include <stddef.h>

ESHMEM_BEGIN_C

typedef enum { E_DMA_0, E_DMA_1 } e_dma_id_t;

/* The bits of a descriptor's configuration. */
typedef enum {
  E_DMA_ENABLE = 0x1, E_DMA_MASTER = 0x2, E_DMA_CHAIN = 0x4, E_DMA_STARTUP = 0x8,
  E_DMA_IRQEN = 0x10,
  /* The size of an element. */
  E_DMA_BYTE = 0x0, E_DMA_HWORD = 0x20, E_DMA_WORD = 0x40, E_DMA_DWORD = 0x60,
  /* A read keeps the channel busy until its data is in. A write interrupts its receiver. */
  E_DMA_MSGMODE = 0x400,
  /* Each multiplies one stride by 65,536. */
  E_DMA_SHIFT_SRC_IN = 0x1000, E_DMA_SHIFT_DST_IN = 0x2000,
  E_DMA_SHIFT_SRC_OUT = 0x4000, E_DMA_SHIFT_DST_OUT = 0x8000
} e_dma_config_t;

/* The upper halves hold the next descriptor, the destination's strides and the outer count. */
typedef struct ALIGN(8) {
  unsigned config, inner_stride, count, outer_stride;
  void *src_addr, *dst_addr;
} e_dma_desc_t;

/* Waits for the channel, and fills in `descriptor`. Strides are in bytes, and after the last
 * element of a row the outer one is added in place of the inner one. */
void e_dma_set_desc(e_dma_id_t channel, unsigned configuration, e_dma_desc_t *next,
                    unsigned inner_from_stride, unsigned inner_to_stride, unsigned inner_count,
                    unsigned outer_count, unsigned outer_from_stride, unsigned outer_to_stride,
                    void *from, void *to, e_dma_desc_t *descriptor);
/* Waits for the channel, and starts it. */
int e_dma_start(e_dma_desc_t *descriptor, e_dma_id_t channel);
int e_dma_busy(e_dma_id_t channel);
void e_dma_wait(e_dma_id_t channel);
/* Copies on channel 1, and waits for it. */
int e_dma_copy(void *to, void *from, size_t bytes);

ESHMEM_END_C
