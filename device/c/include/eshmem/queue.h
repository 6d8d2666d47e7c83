/* Queues between the host and each PE. The host finds one by its name, and checks its items' size.
 *
 *   SHMEMX_TO_MESH(FRAMES, struct frame, 4);
 *   SHMEMX_TO_HOST(SUMS, uint32_t, 4);
 *
 *   while (shmemx_receive(FRAMES, &frame)) { ... shmemx_send(SUMS, &sum); }
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Each defines a queue with room for `capacity` items, at file scope. */
#define SHMEMX_TO_MESH(name, type, capacity) ESHMEM_QUEUE(name, to_mesh, 1, type, capacity)
#define SHMEMX_TO_HOST(name, type, capacity) ESHMEM_QUEUE(name, to_host, 2, type, capacity)

/* Waits for the next item, which goes into SRAM. It is false once the queue is closed and empty. */
#define shmemx_receive(queue, item) __eshmem_queue_receive(&(queue).to_mesh, ESHMEM_ITEM(queue, item))
/* Waits while the queue is full. */
#define shmemx_send(queue, item) __eshmem_queue_send(&(queue).to_host, ESHMEM_ITEM(queue, item))

/* Whether those would return without waiting for the host. */
#define shmemx_can_receive(queue) __eshmem_queue_can_receive(&(queue).to_mesh)
#define shmemx_can_send(queue) __eshmem_queue_can_send(&(queue).to_host)

/* Version 1 of a queue's header. */
struct __eshmem_queue {
  uint16_t version, direction;
  uint32_t item_size, capacity, state[5];
};

/* The member's name says which way the queue goes, and the empty array what it holds. */
#define ESHMEM_QUEUE(name, member, direction, type, capacity) \
  __extension__ _Static_assert((capacity) > 0, "a queue needs room for an item"); \
  __extension__ struct __eshmem_queue_##name { \
    struct __eshmem_queue member; \
    __typeof__(type) *item[0]; \
  } name __attribute__((used, section(".queues"))) = {{1, direction, sizeof(type), capacity, {0}}, {}}

#define ESHMEM_ITEM(queue, pointer) \
  __extension__({ \
    _Static_assert(sizeof *(pointer) == sizeof **(queue).item, "this is not an item of the queue"); \
    (pointer); \
  })

#ifdef __cplusplus
extern "C" {
#endif
bool __eshmem_queue_receive(struct __eshmem_queue *queue, void *item);
void __eshmem_queue_send(struct __eshmem_queue *queue, const void *item);
bool __eshmem_queue_can_receive(struct __eshmem_queue *queue);
bool __eshmem_queue_can_send(struct __eshmem_queue *queue);
#ifdef __cplusplus
}
#endif
