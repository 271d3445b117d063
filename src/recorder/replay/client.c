/* The command's side of a replay. */
#include "recorder/replay/replay.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    START_TRIES = 5,
    START_SECONDS = 60,
    SLOWEST_BYTES_A_SECOND = 50 << 20,
    POLL_MS = 100
};

/* Ctrl-C is the command's to handle, and the replay ends with it. */
static void detach(G_GNUC_UNUSED void *unused)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static replay_reply ended(replay_ending ending, const char *problem)
{
    replay_reply reply = {.ending = ending};
    g_strlcpy(reply.problem, problem, sizeof reply.problem);
    return reply;
}

void replay_stop(replay *r)
{
    if (!r->process)
        return;
    kill(r->process, SIGKILL);
    while (waitpid(r->process, NULL, 0) < 0 && errno == EINTR)
        continue;
    close(r->socket);
    g_hash_table_unref(r->sent);
    r->process = 0;
}

static void send_all(const replay *r, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(r->socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return;
        done += (size_t)MAX(sent, 0);
    }
}

static replay_reply await_reply(const replay *r, double seconds)
{
    gint64 deadline = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
    while (!*r->interrupted && poll(&(struct pollfd){r->socket, POLLIN, 0}, 1, POLL_MS) <= 0)
        if (g_get_monotonic_time() > deadline)
            return ended(REPLAY_HUNG, "it did not end in time");
    replay_reply reply;
    if (*r->interrupted)
        return ended(REPLAY_INTERRUPTED, "it was interrupted");
    return recv(r->socket, &reply, sizeof reply, MSG_WAITALL) == sizeof reply
               ? reply
               : ended(REPLAY_FAULTED, "the replay's process died");
}

static replay_reply exchange(replay *r, replay_order order, GBytes *code, double seconds)
{
    order.code = (uintptr_t)code;
    order.code_size = code && g_hash_table_add(r->sent, code) ? g_bytes_get_size(code) : 0;
    send_all(r, &order, sizeof order);
    if (order.code_size)
        send_all(r, g_bytes_get_data(code, NULL), order.code_size);
    replay_reply reply = await_reply(r, seconds);
    if (reply.ending != REPLAY_DONE)
        replay_stop(r);
    return reply;
}

static replay_reply spawn(replay *r)
{
    int ends[2];
    const char *argv[] = {"/proc/self/exe", REPLAY_NAME, r->capture->path, NULL};
    g_autoptr(GError) problem = NULL;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return ended(REPLAY_UNABLE, g_strerror(errno));
    /* What a kernel prints, it has printed in the program. */
    bool started =
        g_spawn_async_with_fds(NULL, (char **)argv, NULL,
                               G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO |
                                   G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                               detach, NULL, &r->process, ends[1], -1, -1, &problem);
    close(ends[1]);
    if (!started) {
        close(ends[0]);
        return ended(REPLAY_UNABLE, problem->message);
    }
    r->socket = ends[0];
    r->sent = g_hash_table_new(NULL, NULL);
    return exchange(r, r->original, NULL,
                    START_SECONDS +
                        (double)g_bytes_get_size(r->capture->content) / SLOWEST_BYTES_A_SECOND);
}

/* Each new process has its own libraries at other addresses. */
replay_reply replay_start(replay *r)
{
    for (int tries = 0; !r->process && tries < START_TRIES; tries++)
        if ((r->start = spawn(r)).ending != REPLAY_ADDRESS_TAKEN)
            break;
    return r->start;
}

replay_reply replay_ask(replay *r, replay_order order, GBytes *code, double seconds)
{
    replay_reply start = replay_start(r);
    if (start.ending != REPLAY_DONE && start.ending != REPLAY_INTERRUPTED)
        start.ending = REPLAY_UNABLE;
    return start.ending == REPLAY_DONE ? exchange(r, order, code, seconds) : start;
}
