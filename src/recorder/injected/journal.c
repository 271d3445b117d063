/* Writing the journal. Equal launches share an entry, so it grows only with different ones. */
#include "recorder/injected/recorder.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_BYTES = 128 << 20,
    GROWTH = 32 << 10,
    ENTRIES_WITH_GRIDS = 1 << 17, /* a launch takes two */
    MOST_ENTRIES = 1 << 18,
    SLOTS = 2 * MOST_ENTRIES,
    LONGEST_TEXT = (1 << 16) - 1
};

static struct {
    pthread_mutex_t lock;
    char *path;
    char *bytes;
    size_t allocated, entries;
    uint32_t *slots; /* the offsets of entries, by their hash */
    bool forked;
} journal = {.lock = PTHREAD_MUTEX_INITIALIZER};

journal_header *journal_top(void)
{
    return (journal_header *)journal.bytes;
}

const char *journal_name(void)
{
    return strrchr(journal.path, '/') + 1;
}

bool journal_is_ours(void)
{
    return !journal.forked;
}

static void disown(void)
{
    journal.forked = true;
}

bool may_write(uint64_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

/* Writing to a mapped page that the disk has no room for would kill the program. The file is not
 * kept open, since programs close descriptors that they do not know. */
static bool make_room(size_t bytes)
{
    if (bytes <= journal.allocated)
        return true;
    size_t wanted = (bytes + GROWTH - 1) / GROWTH * GROWTH;
    int file =
        wanted <= MOST_BYTES && may_write(wanted) ? open(journal.path, O_WRONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    if (posix_fallocate(file, (off_t)journal.allocated, (off_t)(wanted - journal.allocated)) == 0)
        journal.allocated = wanted;
    close(file);
    return bytes <= journal.allocated;
}

bool journal_open(void)
{
    journal.path = run_file(JOURNAL_PREFIX "XXXXXX");
    int file = journal.path ? mkostemp(journal.path, O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    void *bytes = mmap(NULL, MOST_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    journal.slots = calloc(SLOTS, sizeof *journal.slots);
    if (bytes == MAP_FAILED || !journal.slots || !make_room(sizeof(journal_header)))
        return false;
    journal.bytes = bytes;
    journal_top()->used = sizeof(journal_header);
    return pthread_atfork(NULL, NULL, disown) == 0;
}

void journal_note_gap(run_gap gap, int error)
{
    journal_top()->errors[gap] = error;
    __atomic_fetch_or(&journal_top()->gaps, UINT64_C(1) << gap, __ATOMIC_RELAXED);
}

void journal_clear_gap(run_gap gap)
{
    __atomic_fetch_and(&journal_top()->gaps, ~(UINT64_C(1) << gap), __ATOMIC_RELAXED);
}

/* An entry's content after its head. Its first `key_size` bytes tell it from others. */
typedef struct {
    entry_kind kind;
    const void *bytes;
    size_t key_size, size;
} content;

static uint32_t hash_of(content c)
{
    uint64_t hash = c.kind;
    for (size_t at = 0; at < c.key_size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)c.bytes + at,
               c.key_size - at < sizeof word ? c.key_size - at : sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return (uint32_t)hash;
}

static uint32_t entry_size(content c)
{
    return (uint32_t)(sizeof(entry_head) + c.size + 7) & ~7U;
}

static uint32_t *slot_of(content c)
{
    for (uint32_t i = hash_of(c);; i++) {
        uint32_t *slot = &journal.slots[i % SLOTS];
        const entry_head *head = (const entry_head *)(journal.bytes + *slot);
        if (!*slot || (head->kind == c.kind && head->size == entry_size(c) &&
                       memcmp(head + 1, c.bytes, c.key_size) == 0))
            return slot;
    }
}

static uint32_t append(content c)
{
    uint64_t at = journal_top()->used;
    if (journal.entries == MOST_ENTRIES || !make_room(at + entry_size(c))) {
        journal_note_gap(GAP_OUT_OF_ROOM, 0);
        return 0;
    }
    entry_head *head = (entry_head *)(journal.bytes + at);
    *head = (entry_head){c.kind, entry_size(c)};
    memcpy(head + 1, c.bytes, c.size);
    journal.entries++;
    __atomic_store_n(&journal_top()->used, at + head->size, __ATOMIC_RELEASE);
    return (uint32_t)at;
}

uint32_t journal_text(const char *text)
{
    if (!text)
        return 0;
    size_t size = strnlen(text, LONGEST_TEXT) + 1;
    content c = {ENTRY_TEXT, text, size, size};
    pthread_mutex_lock(&journal.lock);
    uint32_t *slot = slot_of(c);
    uint32_t offset = *slot ? *slot : (*slot = append(c));
    pthread_mutex_unlock(&journal.lock);
    return offset;
}

journal_entry *journal_find(journal_entry draft, bool *is_new)
{
    content c = {draft.head.kind, &draft.request,
                 sizeof draft.request + (draft.head.kind == ENTRY_ISSUED ? 0 : sizeof draft.facts),
                 sizeof draft - sizeof draft.head};
    pthread_mutex_lock(&journal.lock);
    uint32_t *slot = slot_of(c);
    if (!*slot && journal.entries >= ENTRIES_WITH_GRIDS &&
        (c.kind == ENTRY_ISSUED || c.kind == ENTRY_TIMED)) {
        journal_note_gap(GAP_GRIDS_DROPPED, 0);
        memset(draft.request.grid, 0, sizeof draft.request.grid);
        slot = slot_of(c);
    }
    if (is_new)
        *is_new = !*slot;
    uint32_t offset = *slot ? *slot : (*slot = append(c));
    pthread_mutex_unlock(&journal.lock);
    return offset ? (journal_entry *)(journal.bytes + offset) : NULL;
}

journal_entry blank_entry(entry_kind kind)
{
    journal_entry entry = {.head.kind = kind,
                           .request = {.device = -1, .carveout = -1, .attribute = -1}};
    memset(&entry.facts, -1, sizeof entry.facts);
    return entry;
}
