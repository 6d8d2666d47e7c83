/* The C library's sleeps and clocks, for a program whose chip is emulated.
 *
 * A sleep passes on the chip. The clocks count the program's own work as the system does, and its
 * calls of e-hal at what they would take on a board, however long emulating them takes. */
#include "internal.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* The longest that one thread's sleep keeps the others from the chip. */
#define LONGEST_SLEEP (NANOSECONDS / 100)

/* What the system calls take, whatever `time_t` is. */
struct system_time {
    long seconds, nanoseconds;
};

/* Nanoseconds to add to the clocks of real time, and to those of processor time. */
static int64_t real_offset, busy_offset;
static int64_t last_reply;
/* Other threads sleep in real time, or an idle one would make the clock race. */
static __thread bool uses_chip;

static bool is_emulating(void) {
    return uses_chip && eshmem_chip.is_emulated && e_platform.initialized && eshmem_can_ask();
}

static int read_system_clock(clockid_t clock, int64_t *time) {
    struct system_time now = {0};
    int result = syscall(SYS_clock_gettime, clock, &now);
    *time = (int64_t)now.seconds * NANOSECONDS + now.nanoseconds;
    return result;
}

int64_t eshmem_real_time(void) {
    int64_t time;
    read_system_clock(CLOCK_MONOTONIC, &time);
    return time;
}

void eshmem_note_call(int64_t began, const struct reply *reply, bool is_sleep) {
    int64_t now = eshmem_real_time(), away = began - last_reply, emulated = reply->emulated;
    last_reply = now;
    uses_chip = true;
    if (!eshmem_chip.is_emulated) return;
    int64_t waited = (int64_t)reply->unasked < away ? (int64_t)reply->unasked : away;
    __atomic_fetch_add(&real_offset, emulated - (now - began) - waited, __ATOMIC_RELAXED);
    /* A host that waits for the chip without sleeping keeps its processor busy. */
    if (!is_sleep) __atomic_fetch_add(&busy_offset, emulated, __ATOMIC_RELAXED);
}

static int read_clock(clockid_t clock, int64_t *time) {
    if (is_emulating()) eshmem_ask("clock_gettime", (struct request){CLOCK}, NULL, NULL, 0);
    bool is_processor_time = clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID || clock < 0;
    int result = read_system_clock(clock, time);
    *time += __atomic_load_n(is_processor_time ? &busy_offset : &real_offset, __ATOMIC_RELAXED);
    return result;
}

REPLACEABLE int clock_gettime(clockid_t clock, struct timespec *now) {
    int64_t time;
    if (read_clock(clock, &time) < 0) return -1;
    *now = (struct timespec){.tv_sec = time / NANOSECONDS, .tv_nsec = time % NANOSECONDS};
    return 0;
}

/* C libraries differ in the type that they give the second parameter, so the header's is avoided. */
REPLACEABLE int eshmem_gettimeofday(struct timeval *now, struct timezone *zone) __asm__("gettimeofday");
int eshmem_gettimeofday(struct timeval *now, struct timezone *zone) {
    int64_t time;
    read_clock(CLOCK_REALTIME, &time);
    if (now) *now = (struct timeval){.tv_sec = time / NANOSECONDS, .tv_usec = time % NANOSECONDS / 1000};
    if (zone) *zone = (struct timezone){0};
    return 0;
}

REPLACEABLE time_t time(time_t *copy) {
    int64_t now;
    read_clock(CLOCK_REALTIME, &now);
    if (copy) *copy = now / NANOSECONDS;
    return now / NANOSECONDS;
}

REPLACEABLE clock_t clock(void) {
    int64_t time;
    read_clock(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time / (NANOSECONDS / CLOCKS_PER_SEC);
}

/* Gives 0 or an error's number, and in `time` what is left. */
static int sleep_for(int64_t *time) {
    if (!is_emulating()) {
        struct system_time wanted = {*time / NANOSECONDS, *time % NANOSECONDS}, left = {0};
        int error = syscall(SYS_nanosleep, &wanted, &left) < 0 ? errno : 0;
        *time = (int64_t)left.seconds * NANOSECONDS + left.nanoseconds;
        return error;
    }
    while (*time > 0) {
        uint32_t part = *time < LONGEST_SLEEP ? *time : LONGEST_SLEEP;
        eshmem_ask("sleep", (struct request){SLEEP, {0, part}}, NULL, NULL, 0);
        *time -= part;
    }
    return 0;
}

REPLACEABLE int clock_nanosleep(clockid_t clock, int flags, const struct timespec *wanted, struct timespec *left) {
    if (wanted->tv_sec < 0 || wanted->tv_nsec < 0 || wanted->tv_nsec >= NANOSECONDS) return EINVAL;
    int64_t seconds = wanted->tv_sec, start = 0;
    if (flags & TIMER_ABSTIME && read_clock(clock, &start) < 0) return EINVAL;
    int64_t time = (seconds < UINT32_MAX ? seconds : UINT32_MAX) * NANOSECONDS + wanted->tv_nsec - start;
    int error = time > 0 ? sleep_for(&time) : 0;
    if (error && left) *left = (struct timespec){.tv_sec = time / NANOSECONDS, .tv_nsec = time % NANOSECONDS};
    return error;
}

static int with_errno(int error) {
    if (error) errno = error;
    return error ? -1 : 0;
}

REPLACEABLE int nanosleep(const struct timespec *wanted, struct timespec *left) {
    return with_errno(clock_nanosleep(CLOCK_MONOTONIC, 0, wanted, left));
}

REPLACEABLE int usleep(useconds_t microseconds) {
    int64_t time = (int64_t)microseconds * 1000;
    return with_errno(sleep_for(&time));
}

REPLACEABLE unsigned sleep(unsigned seconds) {
    int64_t time = (int64_t)seconds * NANOSECONDS;
    sleep_for(&time);
    return time / NANOSECONDS;
}
