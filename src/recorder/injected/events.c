/* When each call and each piece of work happened. These are too many for the journal, so they go to
 * the command in files that it removes as it reads them. */
#include "recorder/injected/recorder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    FIRST_ROOM = 4096,
    MOST_UNSENT = 1 << 20,
    MOST_UNREAD = 1024 /* batches */
};

typedef struct {
    journal_event *events;
    size_t count, room;
} batch;

static struct {
    pthread_mutex_t lock;    /* of `unsent`; the program's calls never wait for the disk */
    pthread_mutex_t sending; /* of the rest */
    batch unsent;
    uint64_t sent;
    int64_t stamps[MOST_UNREAD]; /* in the names of the latest */
} post = {.lock = PTHREAD_MUTEX_INITIALIZER, .sending = PTHREAD_MUTEX_INITIALIZER};

static bool has_given_up(void)
{
    return __atomic_load_n(&journal_top()->gaps, __ATOMIC_RELAXED) >> GAP_NO_WAITS & 1;
}

static bool make_room(batch *b)
{
    size_t room = b->room ? 2 * b->room : FIRST_ROOM;
    journal_event *more = room <= MOST_UNSENT ? realloc(b->events, room * sizeof *more) : NULL;
    if (more)
        *b = (batch){more, b->count, room};
    return more;
}

void add_event(journal_event event)
{
    if (has_given_up())
        return;
    pthread_mutex_lock(&post.lock);
    if (post.unsent.count < post.unsent.room || make_room(&post.unsent))
        post.unsent.events[post.unsent.count++] = event;
    else
        journal_note_gap(GAP_NO_WAITS, 0);
    pthread_mutex_unlock(&post.lock);
}

static char *batch_path(const char *prefix, int64_t stamp)
{
    char name[80];
    snprintf(name, sizeof name, "%s%0*" PRId64 "%s", prefix, STAMP_DIGITS, stamp, journal_name());
    return run_file(name);
}

static bool write_whole(const char *path, batch b)
{
    size_t size = b.count * sizeof *b.events;
    int file = may_write(size) ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (file < 0)
        return false;
    bool written = write(file, b.events, size) == (ssize_t)size;
    return close(file) == 0 && written;
}

/* It fails if the command has fallen far behind, or is gone, so that the disk does not fill. */
static bool send(batch b)
{
    int64_t latest = post.stamps[(post.sent + MOST_UNREAD - 1) % MOST_UNREAD];
    int64_t *stamp = &post.stamps[post.sent++ % MOST_UNREAD];
    char *oldest = batch_path(BATCH_PREFIX, *stamp);
    *stamp = now_ns() > latest ? now_ns() : latest + 1;
    char *draft = batch_path("draft-", *stamp);
    char *path = batch_path(BATCH_PREFIX, *stamp);
    bool sent = oldest && draft && path && access(oldest, F_OK) != 0 && write_whole(draft, b) &&
                rename(draft, path) == 0;
    if (!sent && draft)
        unlink(draft);
    free(oldest);
    free(draft);
    free(path);
    return sent;
}

void send_events(void)
{
    pthread_mutex_lock(&post.sending);
    pthread_mutex_lock(&post.lock);
    batch taken = post.unsent;
    post.unsent = (batch){0};
    pthread_mutex_unlock(&post.lock);
    if (taken.count && !has_given_up() && !send(taken))
        journal_note_gap(GAP_NO_WAITS, 0);
    free(taken.events);
    pthread_mutex_unlock(&post.sending);
}
