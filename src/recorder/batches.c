#include "recorder/batches.h"

#include "readers/time/window.h"
#include "recorder/journal_file.h"
#include "support/file.h"

enum {
    MOMENT_MICROSECONDS = 100000
};

typedef struct {
    uint32_t number;
    char *path;
    GBytes *journal;                       /* mapped for one batch, if that needs it */
    GHashTable *names, *kernels;           /* by their offsets in that */
    int32_t devices[JOURNAL_MOST_DEVICES]; /* one more than our number for each; 0: not met yet */
} sender;

struct batch_reader {
    const char *folder;
    occplan_kernels *kernels; /* with no more than an account needs */
    GHashTable *senders;      /* by the name of their journal */
    GHashTable *devices;      /* by their UUID, as in a sender */
    GHashTable *numbers;      /* those that are taken */
    time_window window;
};

static void sender_free(void *data)
{
    sender *s = data;
    g_hash_table_unref(s->names);
    g_hash_table_unref(s->kernels);
    g_free(s->path);
    g_free(s);
}

batch_reader *occplan_batch_reader_new(const char *folder)
{
    batch_reader *r = g_new(batch_reader, 1);
    occplan_kernels *kernels = occplan_kernels_new(NULL);
    *r = (batch_reader){
        folder,
        kernels,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, sender_free),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        g_hash_table_new(NULL, NULL),
        occplan_window_open(kernels)};
    return r;
}

void occplan_batch_reader_free(batch_reader *r)
{
    if (r->window.events)
        r->kernels->account = occplan_window_close(&r->window);
    occplan_kernels_free(r->kernels);
    g_hash_table_unref(r->senders);
    g_hash_table_unref(r->devices);
    g_hash_table_unref(r->numbers);
    g_free(r);
}

static sender *sender_of(batch_reader *r, const char *journal)
{
    sender *s = g_hash_table_lookup(r->senders, journal);
    if (s)
        return s;
    s = g_new(sender, 1);
    *s = (sender){g_hash_table_size(r->senders), g_build_filename(r->folder, journal, NULL),
                  .names = g_hash_table_new(NULL, NULL), .kernels = g_hash_table_new(NULL, NULL)};
    g_hash_table_insert(r->senders, g_strdup(journal), s);
    return s;
}

static bytes journal_of(sender *s)
{
    if (!s->journal && occplan_map_file(s->path, &s->journal, NULL) != OCCPLAN_OK)
        return (bytes){0};
    return bytes_of(s->journal);
}

/* Each process may number the GPUs in its own way. One keeps the number that it is first met under,
 * if that is free. -1 for an unknown one. */
static int32_t device_of(batch_reader *r, sender *s, uint32_t ordinal)
{
    if (ordinal < JOURNAL_MOST_DEVICES && s->devices[ordinal])
        return s->devices[ordinal] - 1;
    const journal_device *device = device_at(journal_of(s), ordinal);
    if (!device)
        return -1;
    g_autoptr(GBytes) uuid = g_bytes_new(device->uuid, sizeof device->uuid);
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(r->devices, uuid));
    if (!number) {
        for (number = ordinal + 1; !g_hash_table_add(r->numbers, GSIZE_TO_POINTER(number));)
            number++;
        g_hash_table_insert(r->devices, g_steal_pointer(&uuid), GSIZE_TO_POINTER(number));
    }
    return (s->devices[ordinal] = (int32_t)number) - 1;
}

static const char *name_of(batch_reader *r, sender *s, uint32_t offset)
{
    const char *name = g_hash_table_lookup(s->names, GSIZE_TO_POINTER(offset));
    if (!name) {
        const char *text = text_at(journal_of(s), offset);
        name = occplan_kernels_keep(r->kernels, text ? text : "");
        g_hash_table_insert(s->names, GSIZE_TO_POINTER(offset), (void *)name);
    }
    return name;
}

static const occplan_kernel *kernel_of(batch_reader *r, sender *s, uint32_t offset)
{
    occplan_kernel *kernel = g_hash_table_lookup(s->kernels, GSIZE_TO_POINTER(offset));
    const journal_entry *entry = kernel ? NULL : timed_entry_at(journal_of(s), offset);
    const journal_device *device = entry ? device_at(journal_of(s), entry->request.device) : NULL;
    if (!device)
        return kernel;
    kernel = occplan_kernels_add(r->kernels, "run", name_of(r, s, entry->request.symbol));
    kernel->regs = entry->facts.regs;
    kernel->gpu = occplan_kernels_text(r->kernels, "%.*s", (int)sizeof device->name, device->name);
    g_hash_table_insert(s->kernels, GSIZE_TO_POINTER(offset), kernel);
    return kernel;
}

static void add_event(batch_reader *r, sender *s, const journal_event *e)
{
    timeline *t = r->window.events;
    if (e->kind >= EVENT_CALL) {
        bool is_call = e->kind == EVENT_CALL;
        occplan_timeline_add_host(
            t, (host_event){(int64_t)e->start, (int64_t)e->end,
                            is_call ? name_of(r, s, e->subject) : "occplan's recorder",
                            .correlation = e->correlation, s->number, e->place,
                            is_call ? HOST_CALL : HOST_PROFILER});
        return;
    }
    gpu_work work = {(int64_t)e->start,
                     (int64_t)e->end,
                     e->correlation,
                     .kernel = e->kind == EVENT_KERNEL ? kernel_of(r, s, e->subject) : NULL,
                     .device = device_of(r, s, e->place),
                     .process = s->number,
                     .kind = (work_kind[]){WORK_KERNEL, WORK_COPY, WORK_READBACK}[e->kind]};
    t->spoilt |= work.device < 0 || (work.kind == WORK_KERNEL && !work.kernel);
    occplan_timeline_add_work(t, work);
}

static void read_batch(batch_reader *r, const char *name)
{
    g_autofree char *path = g_build_filename(r->folder, name, NULL);
    g_autoptr(GBytes) content = NULL;
    sender *s = sender_of(r, name + strlen(BATCH_PREFIX) + STAMP_DIGITS);
    if (occplan_map_file(path, &content, NULL) == OCCPLAN_OK) {
        const journal_event *events = g_bytes_get_data(content, NULL);
        for (size_t i = 0; i < g_bytes_get_size(content) / sizeof *events; i++)
            add_event(r, s, &events[i]);
    }
    r->window.events->spoilt |= remove(path) != 0 || !content;
    g_clear_pointer(&s->journal, g_bytes_unref);
    occplan_window_advance(&r->window);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* The oldest first. True if the deadline came before their end. */
static bool read_batches(batch_reader *r, int64_t deadline)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(r->folder, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_prefix(name, BATCH_PREFIX) &&
            strlen(name) > strlen(BATCH_PREFIX) + STAMP_DIGITS)
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, by_name);
    size_t done = 0;
    while (done < names->len && g_get_monotonic_time() < deadline)
        read_batch(r, names->pdata[done++]);
    return done < names->len;
}

bool occplan_read_some_batches(void *reader)
{
    return read_batches(reader, g_get_monotonic_time() + MOMENT_MICROSECONDS);
}

const time_account *occplan_finish_batches(batch_reader *r)
{
    read_batches(r, INT64_MAX);
    return r->kernels->account = occplan_window_close(&r->window);
}

const counted_part *occplan_part_of_entry(const batch_reader *r, const char *journal,
                                          uint32_t offset)
{
    const sender *s = g_hash_table_lookup(r->senders, journal);
    counted_part key = {.kernel =
                            s ? g_hash_table_lookup(s->kernels, GSIZE_TO_POINTER(offset)) : NULL};
    return key.kernel && r->kernels->account
               ? g_hash_table_lookup(r->kernels->account->part_set, &key)
               : NULL;
}
