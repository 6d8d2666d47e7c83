/* What the host and the kernel agree on. The host chooses a task before it starts a core. */
enum task { IDENTIFY, COUNT, ECHO, NAMED, PRINT, SLEEP, MISALIGN, WAIT, RACE };

/* Addresses in each core. */
#define TASK 0x6000
#define RUNS 0x6004
#define COUNTER 0x6008
#define SIGNALS 0x600c
#define DONE 0x6010
#define GROUP 0x6020
#define EXTERNAL_MEMORY 0x6050

/* An offset in shared DRAM, and the rounds that are played there. */
#define BALL 0x00400000
#define ROUNDS 4

#define SLEEP_CYCLES 1200000
