/* Starts the server, and talks to it. It lasts until the program exits, so memory and running cores
 * outlive e_finalize, as on a board. */
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SERVER_DESCRIPTOR 3

struct chip eshmem_chip;
char *eshmem_dram;

static int server = -1;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* A signal's handler that calls e-hal must not wait for the call that it has interrupted. */
static __thread bool is_asking;
/* A child of `fork` has the socket too, and must leave it alone. */
static pid_t owner;

static bool send_all(const void *bytes, size_t length) {
    while (length > 0) {
        ssize_t sent = send(server, bytes, length, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) return false;
        if (sent > 0) bytes = (const char *)bytes + sent, length -= sent;
    }
    return true;
}

static bool receive_all(void *bytes, size_t length) {
    while (length > 0) {
        ssize_t got = recv(server, bytes, length, 0);
        if (got == 0 || (got < 0 && errno != EINTR)) return false;
        if (got > 0) bytes = (char *)bytes + got, length -= got;
    }
    return true;
}

static bool send_request(const struct request *request, const void *bytes) {
    /* Most are short, and in one piece they wake the server once. */
    char piece[sizeof *request + 256];
    size_t first = request->length <= sizeof piece - sizeof *request ? request->length : 0;
    memcpy(piece, request, sizeof *request);
    if (first > 0) memcpy(piece + sizeof *request, bytes, first);
    return send_all(piece, sizeof *request + first) && send_all(bytes, request->length - first);
}

static bool relay_refusal(const char *caller, size_t length) {
    char *reason = malloc(length + 1);
    bool is_whole = reason && receive_all(reason, length);
    if (is_whole) eshmem_refuse(caller, "%.*s", (int)length, reason);
    free(reason);
    return is_whole;
}

static void disconnect(void) {
    close(server);
    server = -1;
}

bool eshmem_can_ask(void) {
    return server >= 0 && !is_asking && getpid() == owner;
}

int eshmem_ask(const char *caller, struct request request, const void *bytes, void *answer, size_t room) {
    if (!eshmem_can_ask()) {
        return eshmem_refuse(caller, "the chip is out of reach of a forked child, or of a signal's handler");
    }
    int saved_errno = errno;
    /* Kernels print to the same place, and the lines should keep their order. */
    if (request.kind != CLOCK) fflush(stdout);
    is_asking = true;
    pthread_mutex_lock(&lock);
    int64_t began = eshmem_real_time();
    struct reply reply;
    bool is_answered = send_request(&request, bytes) && receive_all(&reply, sizeof reply) &&
                       (reply.verdict == E_ERR ? relay_refusal(caller, reply.length)
                                               : reply.length <= room && receive_all(answer, reply.length));
    if (!is_answered) {
        eshmem_refuse(caller, "eshmem, which runs the chip, has stopped");
        reply.verdict = EXIT_VERDICT + EXIT_FAILURE;
    }
    if (reply.verdict >= EXIT_VERDICT && request.kind != HELLO) {
        fflush(NULL);
        _exit(reply.verdict - EXIT_VERDICT);
    }
    if (is_answered) eshmem_note_call(began, &reply, request.kind == SLEEP);
    pthread_mutex_unlock(&lock);
    is_asking = false;
    errno = saved_errno;
    return reply.verdict == E_OK ? E_OK : E_ERR;
}

/* After the program's own exit handlers and destructors, which may still use the chip. */
__attribute__((destructor)) static void say_goodbye(void) {
    if (!eshmem_can_ask()) return;
    eshmem_ask("exit", (struct request){END}, NULL, NULL, 0);
    disconnect();
}

static void become_server(int socket) {
    static const char problem[] = "e_init: cannot start " ESHMEM_COMMAND "; run `eshmem esdk` and link again\n";
    /* A copy of a descriptor stays open through exec. */
    int copy = fcntl(socket, F_DUPFD, SERVER_DESCRIPTOR + 1);
    if (dup2(copy, SERVER_DESCRIPTOR) >= 0) execl(ESHMEM_COMMAND, "eshmem", "e-hal-server", (char *)NULL);
    _exit(write(STDERR_FILENO, problem, sizeof problem - 1) < 0 ? 126 : 127);
}

static bool start_server(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) return false;
    pid_t child = fork();
    if (child == 0) {
        /* As a grandchild, the server is nothing that the program's own `wait` could wait for. */
        if (fork() == 0) become_server(ends[1]);
        _exit(0);
    }
    close(ends[1]);
    server = ends[0];
    owner = getpid();
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR) {}
    return child > 0;
}

static bool map_dram(const char *path, uint32_t offset) {
    int file = open(path, O_RDWR | O_SYNC | O_CLOEXEC | O_LARGEFILE);
    if (file < 0) return false;
    /* On a board the offset is above 2 GiB, which a 32-bit `off_t` does not hold. */
    void *memory = mmap64(NULL, DRAM_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
    close(file);
    if (memory != MAP_FAILED) eshmem_dram = memory;
    return memory != MAP_FAILED;
}

int eshmem_connect(void) {
    if (server >= 0) return E_OK;
    struct {
        struct chip chip;
        char path[PATH_MAX];
    } answer;
    int result;
    if (!start_server()) {
        result = eshmem_refuse("e_init", "cannot start a process: %s", strerror(errno));
    } else if (eshmem_ask("e_init", (struct request){HELLO, {PROTOCOL_VERSION, owner}}, NULL, &answer,
                          sizeof answer)) {
        result = E_ERR;
    } else if (!map_dram(answer.path, answer.chip.dram_offset)) {
        result = eshmem_refuse("e_init", "cannot map shared DRAM from %s: %s", answer.path, strerror(errno));
    } else {
        eshmem_chip = answer.chip;
        /* Calls flush it, which would put its lines in odd places among those of standard error. */
        bool is_unbuffered = __fbufsize(stdout) == 1;
        if (!is_unbuffered) setvbuf(stdout, NULL, _IOLBF, 0);
        /* Any further request tells the server that the path has served. */
        return eshmem_ask("e_init", (struct request){CLOCK}, NULL, NULL, 0);
    }
    disconnect();
    return result;
}
