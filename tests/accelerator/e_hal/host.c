/* Usage: host KERNEL PART... Each part checks itself. */
#include <e-hal.h>
#include <e-loader.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "shared.h"

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == E_OK)
#define REFUSED(call) CHECK((int)(call) == E_ERR)

extern e_platform_t e_platform;

static const char *kernel;
/* Two rows and three columns, from core 0x849. */
static e_epiphany_t group;

static int peek(unsigned row, unsigned col, off_t address) {
    int word;
    CHECK(e_read(&group, row, col, address, &word, sizeof word) == sizeof word);
    return word;
}

static void begin(unsigned row, unsigned col, int task) {
    OK(e_load(kernel, &group, row, col, E_FALSE));
    CHECK(e_write(&group, row, col, TASK, &task, sizeof task) == sizeof task);
    OK(e_start(&group, row, col));
}

static void await(unsigned row, unsigned col, off_t address, int least) {
    while (peek(row, col, address) < least) usleep(100);
}

static void platform(void) {
    e_platform_t info;
    unsigned row, col;
    OK(e_get_platform_info(&info));
    CHECK(info.row == 32 && info.col == 8 && info.rows == 4 && info.cols == 4 && !info.chip);
    CHECK(e_platform.chip[0].sram_size == 0x8000 && e_platform.emem[0].size == 32 << 20);
    CHECK(group.base_coreid == 0x849 && group.num_cores == 6 && group.core[1][2].id == 0x88b);
    CHECK(e_get_num_from_coords(&group, 1, 2) == 5);
    e_get_coords_from_num(&group, 4, &row, &col);
    CHECK(row == 1 && col == 1);
    CHECK(e_is_addr_on_chip((void *)0x8cb00000) && !e_is_addr_on_chip((void *)0x8cc00000));
    CHECK(e_is_addr_on_group(&group, (void *)0x88b00010) && !e_is_addr_on_group(&group, (void *)0x84800010));
    CHECK(e_is_addr_in_emem(0x8fffffff) && !e_is_addr_in_emem(0x8dffffff));
    CHECK(e_set_loader_verbosity(L_D1) == L_D0);
    OK(e_reset_group(&group));
    CHECK(e_set_host_verbosity(H_D0) == H_D1 && e_set_loader_verbosity(L_D0) == L_D1);
    OK(e_reset_chip());
}

static void transfers(void) {
    static char out[3001], in[sizeof out];
    e_mem_t buffer;
    for (size_t index = 0; index < sizeof out; index++) out[index] = index * 7;
    CHECK(e_write(&group, 1, 0, 0x8000 - sizeof out, out, sizeof out) == sizeof out);
    CHECK(ee_read_buf(&group, 1, 0, 0x8000 - sizeof in, in, sizeof in) == sizeof in && !memcmp(in, out, sizeof in));
    CHECK(ee_write_word(&group, 0, 2, 0x100, 0x44332211) == 4 && ee_write_buf(&group, 0, 2, 0x101, "\x55", 1) == 1);
    CHECK(ee_read_word(&group, 0, 2, 0x100) == 0x44335511);

    CHECK(peek(1, 1, E_REG_COREID) == 0x88a);
    CHECK(ee_write_reg(&group, 0, 0, E_REG_R63, -5) == 4 && ee_read_reg(&group, 0, 0, 63 * 4) == -5);
    CHECK(e_read(&group, 0, 0, E_REG_R63, in, 64) == 4);

    OK(e_alloc(&buffer, 0x1234, sizeof out));
    CHECK((unsigned)buffer.ephy_base == 0x8e001234);
    CHECK(ee_mwrite_buf(&buffer, 0, out, sizeof out) == sizeof out && ee_mwrite_word(&buffer, 8, 99) == 4);
    CHECK(ee_mread_word(&buffer, 8) == 99 && ((int *)buffer.base)[2] == 99);
    strcpy((char *)buffer.base + 20, "by pointer");
    CHECK(ee_mread_buf(&buffer, 20, in, 11) == 11 && !strcmp(in, "by pointer"));
    OK(e_free(&buffer));
}

static void loading(void) {
    e_group_config_t seen;
    e_emem_config_t memory;
    CHECK(ee_write_word(&group, 0, 0, RUNS, 40) == 4);
    OK(e_load_group(kernel, &group, 0, 1, 2, 2, E_TRUE));
    for (unsigned member = 0; member < 4; member++) {
        unsigned row = member / 2, col = 1 + member % 2;
        await(row, col, DONE, 1);
        e_read(&group, row, col, GROUP, &seen, sizeof seen);
        e_read(&group, row, col, EXTERNAL_MEMORY, &memory, sizeof memory);
        CHECK(seen.objtype == E_EPI_GROUP && seen.group_id == 0x849 && seen.group_row == 33 && seen.group_col == 9);
        CHECK(seen.group_rows == 2 && seen.group_cols == 3 && seen.core_row == row && seen.core_col == col);
        CHECK(memory.objtype == E_EXT_MEM && memory.base == 0x8e000000 && peek(row, col, RUNS) == 1);
    }
    CHECK(peek(0, 0, RUNS) == 40);
}

static void team(void) {
    OK(e_load_group("team.elf", &group, 0, 0, 2, 3, E_TRUE));
    await(1, 2, DONE, 1);
    CHECK(peek(1, 2, DONE) == 3 * (0x84a + 0x88a));
}

static void control(void) {
    begin(1, 2, COUNT);
    await(1, 2, COUNTER, 1);
    OK(e_signal(&group, 1, 2));
    await(1, 2, SIGNALS, 1);

    OK(e_halt(&group, 1, 2));
    int count = peek(1, 2, COUNTER);
    usleep(200);
    CHECK(peek(1, 2, COUNTER) == count && peek(1, 2, E_REG_DEBUGSTATUS) & 1);
    OK(e_resume(&group, 1, 2));
    await(1, 2, COUNTER, count + 1);

    /* Each kind of reset stops the core, and leaves its program to start again. */
    for (int kind = 0; kind < 4; kind++) {
        OK(kind == 0 ? e_reset_core(&group, 1, 2) : kind == 1 ? ee_reset_core(&group, 1, 2)
           : kind == 2 ? ee_soft_reset_core(&group, 1, 2) : e_reset_group(&group));
        count = peek(1, 2, COUNTER);
        usleep(200);
        CHECK(peek(1, 2, COUNTER) == count);
        OK(e_start(&group, 1, 2));
        await(1, 2, RUNS, kind + 2);
    }
    OK(e_reset_system());
    CHECK(!(peek(1, 2, E_REG_STATUS) & 1));

    OK(e_load_group(kernel, &group, 0, 0, 2, 3, E_FALSE));
    OK(e_start_group(&group));
    for (unsigned member = 0; member < 6; member++) await(member / 3, member % 3, DONE, 1);
}

/* The host makes no call at all while it plays. */
static void pointers(void) {
    e_mem_t buffer;
    OK(e_alloc(&buffer, BALL, 4));
    volatile unsigned *ball = (volatile unsigned *)buffer.base;
    *ball = 0;
    begin(0, 0, ECHO);
    for (unsigned round = 0; round < ROUNDS; round++) {
        *ball = 2 * round + 1;
        while (*ball != 2 * round + 2) {}
    }
}

static void named(void) {
    e_mem_t first, second, again;
    OK(e_shm_alloc(&first, "first", 13));
    OK(e_shm_alloc(&second, "second", 100));
    CHECK((char *)second.base >= (char *)first.base + 13 && (size_t)second.base % 8 == 0);
    CHECK(e_shm_alloc(&again, "first", 1) == E_ERR && errno == EEXIST);
    CHECK(e_shm_alloc(&again, "huge", 4 << 20) == E_ERR && errno == ENOMEM);
    CHECK(e_shm_attach(&again, "third") == E_ERR && errno == ENOENT);
    CHECK(e_shm_get_shmtable()->regions[1].shm_seg.size == 100 && sizeof(e_shmseg_pvt_t) == 296);

    ee_mwrite_word(&second, 0, 23);
    begin(0, 1, NAMED);
    await(0, 1, DONE, 1);
    usleep(1000);
    OK(e_shm_attach(&again, "second"));
    CHECK(ee_mread_word(&again, 4) == 123);
    OK(e_shm_release("second"));
    OK(e_shm_release("second"));
    REFUSED(e_shm_release("second"));
    OK(e_shm_release("first"));
    OK(e_shm_alloc(&again, "third", 200));
    CHECK(again.base == first.base);
}

static void prints(void) {
    printf("before\n");
    begin(1, 0, PRINT);
    await(1, 0, DONE, 1);
    printf("after\n");
}

static void mistakes(void) {
    e_epiphany_t other;
    e_mem_t buffer;
    char bytes[8];
    REFUSED(e_open(&other, 3, 0, 2, 1));
    REFUSED(e_open(&other, -1, 0, 2, 1));
    REFUSED(e_open(&other, 0, 0, 0, 1));
    REFUSED(e_open(NULL, 0, 0, 1, 1));
    REFUSED(e_close(&other));
    REFUSED(e_get_platform_info(NULL));
    REFUSED(e_read(&other, 0, 0, 0, bytes, 4));
    REFUSED(e_read(NULL, 0, 0, 0, bytes, 4));
    REFUSED(e_read(&group, 2, 0, 0, bytes, 4));
    REFUSED(e_read(&group, 0, 0, 0, NULL, 4));
    REFUSED(e_read(&group, 0, 0, 0x7ffc, bytes, 8));
    REFUSED(e_read(&group, 0, 0, -4, bytes, 4));
    REFUSED(e_write(&group, 0, 0, 4, bytes, -1));
    REFUSED(e_write(&group, 0, 0, 0x80800000, bytes, 4));
    REFUSED(e_write(&group, 0, 0, E_REG_R0 + 2, bytes, 4));
    REFUSED(e_alloc(&buffer, 0x01ffffff, 2));
    REFUSED(e_alloc(&buffer, -1, 2));
    REFUSED(e_alloc(NULL, 0, 2));
    REFUSED(e_free(&buffer));
    OK(e_alloc(&buffer, 0, 4));
    REFUSED(e_write(&buffer, 0, 0, 0, bytes, 8));
    REFUSED(e_load(NULL, &group, 0, 0, E_TRUE));
    REFUSED(e_load("missing.elf", &group, 0, 0, E_TRUE));
    REFUSED(e_load("shared.h", &group, 0, 0, E_TRUE));
    REFUSED(e_load(kernel, NULL, 0, 0, E_TRUE));
    REFUSED(e_load_group(kernel, &group, 1, 1, 2, 1, E_TRUE));
    REFUSED(e_start(&group, 0, 3));
    REFUSED(e_start_group(NULL));
    REFUSED(e_signal(&group, 9, 0));
    REFUSED(e_halt(NULL, 0, 0));
    REFUSED(e_resume(&group, 0, -1));
    REFUSED(e_reset_group(&other));
    REFUSED(e_shm_alloc(NULL, "name", 1));
    REFUSED(e_shm_attach(&buffer, NULL));
    REFUSED(e_get_num_from_coords(NULL, 0, 0));

    int status;
    fflush(stdout);
    if (fork() == 0) exit(e_start(&group, 0, 0) == E_ERR ? 0 : 1);
    CHECK(wait(&status) > 0 && status == 0 && wait(NULL) < 0);
    CHECK(peek(0, 0, E_REG_COREID) == 0x849);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

/* The host's own time counts too, and a busy machine adds to that. So there is no upper bound. */
static void clocks(void) {
    begin(0, 0, SLEEP);
    double start = seconds();
    clock_t busy = clock();
    while (!peek(0, 0, DONE)) {}
    CHECK(seconds() - start >= SLEEP_CYCLES / 600e6 && clock() - busy >= SLEEP_CYCLES / 600);

    /* The test does not last for these five minutes. */
    struct timeval before, after;
    struct timespec pause = {100, 0};
    time_t began = time(NULL);
    gettimeofday(&before, NULL);
    CHECK(sleep(100) == 0 && nanosleep(&pause, NULL) == 0 && usleep(100000000) == 0);
    gettimeofday(&after, NULL);
    CHECK(after.tv_sec - before.tv_sec >= 300 && time(NULL) - began >= 300);
}

static void fault(void) {
    begin(0, 0, MISALIGN);
    await(0, 0, DONE, 1);
}

static void unheard(void) {
    begin(0, 0, MISALIGN);
    pause();
}

static void deadlock(void) {
    begin(0, 0, WAIT);
    await(0, 0, DONE, 1);
}

static void race(void) {
    OK(e_load_group(kernel, &group, 0, 1, 1, 2, E_FALSE));
    for (unsigned col = 1; col < 3; col++) ee_write_word(&group, 0, col, TASK, RACE);
    OK(e_load(kernel, &group, 0, 0, E_FALSE));
    OK(e_start(&group, 0, 1));
    OK(e_start(&group, 0, 2));
    await(0, 1, DONE, 1);
    await(0, 2, DONE, 1);
}

#define PART(name) {#name, name}
static const struct {
    const char *name;
    void (*run)(void);
} parts[] = {
    PART(platform), PART(transfers), PART(loading), PART(team), PART(control), PART(pointers),
    PART(named), PART(prints), PART(mistakes), PART(clocks), PART(fault), PART(unheard),
    PART(deadlock), PART(race),
};

int main(int count, char **arguments) {
    kernel = arguments[1];
    for (int argument = 2; argument < count; argument++) {
        if (e_init(NULL) != E_OK) return 2;
        OK(e_reset_system());
        OK(e_open(&group, 1, 1, 2, 3));
        size_t part = 0;
        while (strcmp(parts[part].name, arguments[argument])) CHECK(++part < sizeof parts / sizeof *parts);
        parts[part].run();
        OK(e_close(&group));
        OK(e_finalize());
        printf("%s passed\n", arguments[argument]);
    }
    return 0;
}
