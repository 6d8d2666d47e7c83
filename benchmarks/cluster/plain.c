/* The calls that side_by_side.rs times, as a C program makes them. It loads this as a library, so
 * that both sides run in the same processes and in turns. */

#include <mpi.h>
#include <stdint.h>
#include <string.h>

#define ROOM (1 << 20)

static MPI_Win window;

void open_window(void) {
    char *first;
    MPI_Win_allocate(ROOM, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &first, &window);
    memset(first, 0, ROOM);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
}

void close_window(void) {
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

/* Each makes `calls` calls on `count` doubles, towards PE 1. */

void put(int calls, double *data, double *spare, int count) {
    while (calls--) {
        MPI_Put(data, 8 * count, MPI_BYTE, 1, 0, 8 * count, MPI_BYTE, window);
        MPI_Win_flush(1, window);
    }
}

void get(int calls, double *data, double *spare, int count) {
    while (calls--) {
        MPI_Get(data, 8 * count, MPI_BYTE, 1, 0, 8 * count, MPI_BYTE, window);
        MPI_Win_flush(1, window);
    }
}

void fetch_add(int calls, double *data, double *spare, int count) {
    uint64_t one = 1, old;
    while (calls--) {
        MPI_Fetch_and_op(&one, &old, MPI_UINT64_T, 1, 0, MPI_SUM, window);
        MPI_Win_flush(1, window);
    }
}

void barrier(int calls, double *data, double *spare, int count) {
    while (calls--) MPI_Barrier(MPI_COMM_WORLD);
}

void sum(int calls, double *data, double *spare, int count) {
    while (calls--) MPI_Allreduce(data, spare, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}
