/* Each MPI library has its own types for handles, so Rust cannot call one directly. These functions
 * take plain numbers in their place. `lib.rs` describes them. */

#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The exit status of a job in which the library has failed. */
#define FAULT 102

static MPI_Win windows[2] = {MPI_WIN_NULL, MPI_WIN_NULL};
static MPI_Comm parent_of_teams;
static const char *advice = "";

static MPI_Datatype unsigned_type(int bytes) {
    return bytes == 8 ? MPI_UINT64_T : bytes == 4 ? MPI_UINT32_T
         : bytes == 2 ? MPI_UINT16_T : MPI_UINT8_T;
}

/* In the order of `Type`. */
static MPI_Datatype type_of(int type) {
    const MPI_Datatype types[] = {
        MPI_UINT32_T, MPI_UINT64_T, MPI_INT32_T, MPI_INT64_T, MPI_FLOAT, MPI_DOUBLE};
    return types[type];
}

/* In the order of `Op`. */
static MPI_Op op_of(int op) {
    static const MPI_Op ops[] = {
        MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_REPLACE, MPI_NO_OP};
    return ops[op];
}

static int peer(int rank) { return rank < 0 ? MPI_PROC_NULL : rank; }

static void on_error(MPI_Comm *comm, int *code, ...) {
    char text[MPI_MAX_ERROR_STRING];
    int length, kind, pe;
    (void)comm;
    MPI_Error_string(*code, text, &length);
    MPI_Error_class(*code, &kind);
    MPI_Comm_rank(MPI_COMM_WORLD, &pe);
    if (kind == MPI_ERR_TRUNCATE)
        advice = "; every member must make the same collective calls, with the same lengths";
    fprintf(stderr, "PE %d: the MPI library failed with \"%s\"%s\n", pe, text, advice);
    MPI_Abort(MPI_COMM_WORLD, FAULT);
}

void eshmem_start(int *pe, int *pes) {
    int provided;
    MPI_Errhandler handler;
#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
    /* The `rdma` component crashes in a 64-bit compare-and-swap within a machine, and Debian turns
     * off `pt2pt`, the only one that works over TCP. The environment has the last word. */
    setenv("OMPI_MCA_osc", "sm,pt2pt", 0);
    setenv("OMPI_MCA_osc_rdma_priority", "0", 0);
#endif
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_rank(MPI_COMM_WORLD, pe);
    MPI_Comm_size(MPI_COMM_WORLD, pes);
    MPI_Comm_dup(MPI_COMM_WORLD, &parent_of_teams);
}

void eshmem_finish(void) {
    for (int window = 0; window < 2; window++) {
        if (windows[window] == MPI_WIN_NULL) continue;
        MPI_Win_unlock_all(windows[window]);
        MPI_Win_free(&windows[window]);
    }
    MPI_Finalize();
}

void eshmem_abort(int status) {
    MPI_Abort(MPI_COMM_WORLD, status);
    _Exit(status);
}

void eshmem_progress(void) {
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

void eshmem_copy(void *to, const void *from, size_t bytes) { memmove(to, from, bytes); }

void *eshmem_open_statics(size_t *bytes) {
    extern char __data_start[], _end[];
    char *first = (char *)((uintptr_t)__data_start & ~(uintptr_t)15);
    *bytes = (uintptr_t)_end - (uintptr_t)first;
    advice = "; it has no one-sided communication here: with Open MPI 4, try --mca osc sm,pt2pt";
    MPI_Win_create(first, *bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &windows[0]);
    advice = "";
    MPI_Win_lock_all(MPI_MODE_NOCHECK, windows[0]);
    return first;
}

void *eshmem_open_heap(size_t bytes) {
    void *first;
    advice = "; it has no room for the symmetric heap: give a lower --symmetric-size";
    MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &first, &windows[1]);
    advice = "";
    MPI_Win_lock_all(MPI_MODE_NOCHECK, windows[1]);
    return first;
}

void eshmem_put(int window, int pe, size_t to, const void *from, int bytes) {
    MPI_Put(from, bytes, MPI_BYTE, pe, to, bytes, MPI_BYTE, windows[window]);
}

void eshmem_get(int window, int pe, size_t from, void *to, int bytes) {
    MPI_Get(to, bytes, MPI_BYTE, pe, from, bytes, MPI_BYTE, windows[window]);
}

void eshmem_flush(int window, int pe) { MPI_Win_flush(pe, windows[window]); }

void eshmem_flush_all(int window) { MPI_Win_flush_all(windows[window]); }

void eshmem_fetch_and_op(
    int window, int pe, size_t at, int bytes, int op, const void *operand, void *old) {
    MPI_Fetch_and_op(operand, old, unsigned_type(bytes), pe, at, op_of(op), windows[window]);
    MPI_Win_flush(pe, windows[window]);
}

void eshmem_compare_swap(
    int window, int pe, size_t at, int bytes, const void *expected, const void *new, void *old) {
    MPI_Compare_and_swap(new, expected, old, unsigned_type(bytes), pe, at, windows[window]);
    MPI_Win_flush(pe, windows[window]);
}

int eshmem_new_world(void) {
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    return MPI_Comm_c2f(comm);
}

int eshmem_new_team(int first, int last, int stride) {
    int range[1][3] = {{first, last, stride}};
    MPI_Group all, members;
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Comm_group(parent_of_teams, &all);
    MPI_Group_range_incl(all, 1, range, &members);
    MPI_Comm_create_group(parent_of_teams, members, 0, &comm);
    MPI_Comm_get_errhandler(parent_of_teams, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    MPI_Group_free(&members);
    MPI_Group_free(&all);
    return MPI_Comm_c2f(comm);
}

void eshmem_barrier(int comm) { MPI_Barrier(MPI_Comm_f2c(comm)); }

void eshmem_broadcast(int comm, void *data, int bytes, int root) {
    MPI_Bcast(data, bytes, MPI_BYTE, root, MPI_Comm_f2c(comm));
}

void eshmem_reduce(int comm, void *to, const void *from, int count, int type, int op) {
    MPI_Allreduce(
        to == from ? MPI_IN_PLACE : from, to, count, type_of(type), op_of(op), MPI_Comm_f2c(comm));
}

void eshmem_gather(int comm, void *to, const void *from, int bytes) {
    MPI_Allgather(from, bytes, MPI_BYTE, to, bytes, MPI_BYTE, MPI_Comm_f2c(comm));
}

void eshmem_gather_uneven(
    int comm, void *to, const int *lengths, const int *offsets, const void *from, int bytes) {
    MPI_Allgatherv(from, bytes, MPI_BYTE, to, lengths, offsets, MPI_BYTE, MPI_Comm_f2c(comm));
}

void eshmem_alltoall(int comm, void *to, const void *from, int bytes) {
    MPI_Alltoall(from, bytes, MPI_BYTE, to, bytes, MPI_BYTE, MPI_Comm_f2c(comm));
}

void eshmem_exchange(int comm, int to, const void *sent, int from, void *received, int bytes) {
    MPI_Sendrecv(sent, bytes, MPI_BYTE, peer(to), 0, received, bytes, MPI_BYTE, peer(from), 0,
                 MPI_Comm_f2c(comm), MPI_STATUS_IGNORE);
}

int eshmem_start_least(int comm, int64_t *value) {
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, value, 1, MPI_INT64_T, MPI_MIN, MPI_Comm_f2c(comm), &request);
    return MPI_Request_c2f(request);
}

int eshmem_start_send(int comm, int to, int tag, const void *data, int bytes, int is_synchronous) {
    MPI_Request request;
    if (is_synchronous)
        MPI_Issend(data, bytes, MPI_BYTE, to, tag, MPI_Comm_f2c(comm), &request);
    else
        MPI_Isend(data, bytes, MPI_BYTE, to, tag, MPI_Comm_f2c(comm), &request);
    return MPI_Request_c2f(request);
}

int eshmem_start_receive(int comm, int from, int tag, void *data, int bytes) {
    MPI_Request request;
    MPI_Irecv(data, bytes, MPI_BYTE, from, tag, MPI_Comm_f2c(comm), &request);
    return MPI_Request_c2f(request);
}

int eshmem_test(int handle) {
    MPI_Request request = MPI_Request_f2c(handle);
    int is_complete;
    MPI_Test(&request, &is_complete, MPI_STATUS_IGNORE);
    return is_complete;
}

int eshmem_probe(int comm, int *from) {
    MPI_Status status;
    int found, bytes;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_Comm_f2c(comm), &found, &status);
    if (!found) return -1;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    *from = status.MPI_SOURCE;
    return bytes;
}

int eshmem_greatest_tag(void) {
    int *tag, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &tag, &found);
    return *tag;
}
