/* From the journals of a program's processes to one run file, which holds nothing but kernels,
 * sizes, times and GPUs. */
#include "recorder/run.h"

#include "readers/time/account_json.h"
#include "readers/timelines/tally.h"
#include "recorder/journal_file.h"
#include "support/file.h"
#include "support/json.h"

enum {
    LEAST_REPORTED_REGS = 16 /* by CUPTI */
};

typedef struct {
    program_run *run;
    const batch_reader *batches;
    FILE *out;
    size_t written;
    json_t *gpus, *refused;
    bool has_times;
    uint64_t gaps;
    int32_t errors[GAP_COUNT];
} collection;

typedef struct {
    collection *all;
    const char *name;
    bytes journal;
    GPtrArray *entries[ENTRY_TRACED + 1];
    GHashTable *kernels;     /* the issued entry of each, which has the facts that CUPTI lacks */
    GHashTable *cooperative; /* those launches, of which CUPTI knows only some */
} process;

static int64_t reported_regs(const journal_entry *entry)
{
    return entry->facts.regs < 0 ? -1 : MAX(entry->facts.regs, LEAST_REPORTED_REGS);
}

static void set_figure(json_t *object, const char *key, int64_t value)
{
    if (value >= 0)
        json_object_set_new(object, key, json_integer(value));
}

static void set_dims(json_t *object, const char *key, const uint32_t dims[3])
{
    json_object_set_new(
        object, key,
        json_pack("[III]", (json_int_t)dims[0], (json_int_t)dims[1], (json_int_t)dims[2]));
}

static int64_t gpu_index(const process *p, int32_t ordinal)
{
    const journal_header *top = (const journal_header *)p->journal.data;
    /* A launch that is refused before there is a context has no device. */
    ordinal = ordinal < 0 && !top->devices[1].sms ? 0 : ordinal;
    const journal_device *device = device_at(p->journal, ordinal);
    if (!device)
        return -1;
    g_autofree char *name = g_strndup(device->name, sizeof device->name);
    g_autoptr(json_t) gpu = json_pack("{so si si si}", "name", occplan_json_string(name), "major",
                                      device->major, "minor", device->minor, "sms", device->sms);
    size_t index = 0;
    while (index < json_array_size(p->all->gpus) &&
           !json_equal(json_array_get(p->all->gpus, index), gpu))
        index++;
    if (index == json_array_size(p->all->gpus))
        json_array_append(p->all->gpus, gpu);
    return (int64_t)index;
}

/* What the launch does not say, the kernel's attributes may. */
static json_t *json_of_entry(const process *p, const journal_entry *entry,
                             const journal_facts *known)
{
    const journal_request *asked = &entry->request;
    const char *object = text_at(p->journal, asked->object);
    g_autofree char *stub = object ? occplan_function_at(object, asked->function) : NULL;
    const char *symbol = stub ? stub : text_at(p->journal, asked->symbol);
    json_t *json = json_pack("{so}", "symbol", occplan_json_string(symbol ? symbol : ""));
    set_figure(json, "gpu", gpu_index(p, asked->device));
    if (asked->attribute < 0) {
        set_dims(json, "grid", asked->grid);
        set_dims(json, "threads", asked->threads);
        set_figure(json, "smem", asked->smem);
    }
    const uint32_t *cluster = asked->cluster[0] || known->cluster[0] <= 0
                                  ? asked->cluster
                                  : (const uint32_t *)known->cluster;
    if (cluster[0]) {
        set_dims(json, "cluster", cluster);
        set_figure(json, "cluster_policy",
                   policy_from_cuda(asked->cluster_policy ? asked->cluster_policy
                                                          : known->cluster_policy));
        set_figure(json, "active_clusters", entry->facts.active_clusters);
    }
    int32_t carveout = asked->carveout >= 0 ? asked->carveout : entry->facts.carveout;
    set_figure(json, "carveout", carveout <= 100 ? carveout : -1);
    set_figure(json, "cooperative", asked->cooperative ? 1 : -1);
    set_figure(json, "regs", reported_regs(entry));
    set_figure(json, "static_smem", entry->facts.static_smem);
    set_figure(json, "stack", known->local_bytes);
    set_figure(json, "one_warp_blocks", known->one_warp_blocks);
    set_figure(json, "executed_carveout", entry->facts.executed_carveout);
    return json;
}

/* Triton's variants of a kernel share a name, so the figures are part of what tells them apart. */
static GBytes *key_of(const journal_entry *entry, bool with_launch)
{
    const journal_request *r = &entry->request;
    const uint32_t parts[] = {r->symbol,
                              (uint32_t)reported_regs(entry),
                              (uint32_t)entry->facts.static_smem,
                              r->smem,
                              r->threads[0],
                              r->threads[1],
                              r->threads[2],
                              r->grid[0],
                              r->grid[1],
                              r->grid[2]};
    return g_bytes_new(parts, with_launch ? sizeof parts : sizeof parts - sizeof r->grid);
}

static GHashTable *table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                 free_value);
}

static void write_launch(const process *p, const journal_entry *entry, uint64_t untimed)
{
    g_autoptr(GBytes) key = key_of(entry, false);
    const journal_entry *issued =
        entry->head.kind == ENTRY_ISSUED ? entry : g_hash_table_lookup(p->kernels, key);
    g_autoptr(json_t) json = json_of_entry(p, entry, &(issued ? issued : entry)->facts);
    set_figure(json, "launches", (int64_t)(untimed ? untimed : entry->count));
    set_figure(json, "nanoseconds", untimed ? -1 : (int64_t)entry->nanoseconds);
    g_autoptr(GBytes) launch = key_of(entry, true);
    set_figure(json, "cooperative", g_hash_table_contains(p->cooperative, launch) ? 1 : -1);
    const counted_part *part = occplan_part_of_entry(
        p->all->batches, p->name, (uint32_t)((const uint8_t *)entry - p->journal.data));
    if (part && !untimed)
        occplan_write_part(json, part);
    fputs(p->all->written++ ? ",\n" : "\n", p->all->out);
    json_dumpf(json, p->all->out, 0);
}

typedef struct {
    const journal_entry *entry; /* the one that says most */
    int64_t launches;
} shortfall;

/* Those that the program made and CUPTI never reported, as after a crash. */
static void write_untimed(const process *p)
{
    g_autoptr(GHashTable) shortfalls = table_new(g_free);
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    int64_t missing = 0;
    for (entry_kind kind = ENTRY_ISSUED; kind <= ENTRY_TIMED; kind++)
        for (size_t i = 0; i < p->entries[kind]->len; i++) {
            const journal_entry *entry = p->entries[kind]->pdata[i];
            g_autoptr(GBytes) key = key_of(entry, true);
            shortfall *s = g_hash_table_lookup(shortfalls, key);
            if (!s) {
                g_hash_table_insert(shortfalls, g_steal_pointer(&key), s = g_new0(shortfall, 1));
                g_ptr_array_add(in_order, s);
            }
            int64_t change = kind == ENTRY_ISSUED ? (int64_t)entry->count : -(int64_t)entry->direct;
            *s = (shortfall){entry, s->launches + change};
            missing += change;
        }
    for (size_t i = 0; i < in_order->len && missing > 0; i++) {
        const shortfall *s = in_order->pdata[i];
        if (s->launches > 0)
            write_launch(p, s->entry, (uint64_t)MIN(s->launches, missing));
        missing -= MAX(s->launches, 0);
    }
}

static void add_refusal(const process *p, const journal_entry *entry)
{
    json_t *json = json_of_entry(p, entry, &entry->facts);
    const char *call = text_at(p->journal, entry->request.call);
    json_object_set_new(json, "call", occplan_json_string(call ? call : "CUDA"));
    set_figure(json, "error", entry->request.error);
    set_figure(json, "attribute", entry->request.attribute);
    if (entry->request.attribute >= 0)
        json_object_set_new(json, "value", json_integer(entry->request.value));
    set_figure(json, "max_threads", entry->facts.max_threads);
    set_figure(json, "max_smem", entry->facts.max_smem);
    set_figure(json, "large_clusters", MIN(entry->facts.large_clusters, 1));
    if (entry->facts.cluster[0] > 0)
        set_dims(json, "built_cluster", (const uint32_t *)entry->facts.cluster);
    /* Equal refusals of several processes become one. */
    g_autofree char *key = json_dumps(json, JSON_COMPACT);
    json_t *before = json_object_get(json_object_get(p->all->refused, key), "launches");
    set_figure(json, "launches", (int64_t)entry->count + json_integer_value(before));
    json_object_set_new(p->all->refused, key, json);
}

static void list_entries(process *p)
{
    uint64_t used = MIN(((const journal_header *)p->journal.data)->used, p->journal.length);
    for (uint64_t at = sizeof(journal_header); at + sizeof(entry_head) <= used;) {
        const journal_entry *entry = (const journal_entry *)(p->journal.data + at);
        entry_head head = *(const entry_head *)entry;
        /* The program shares the journal's memory, and may have written over it. */
        if (head.kind > ENTRY_TRACED || !head.size || head.size % 8 || head.size > used - at ||
            (head.kind != ENTRY_TEXT && head.size != sizeof *entry)) {
            p->all->gaps |= 1U << GAP_OVERWRITTEN;
            return;
        }
        if (head.kind == ENTRY_ISSUED)
            g_hash_table_insert(p->kernels, key_of(entry, false), (void *)entry);
        if (head.kind == ENTRY_ISSUED && entry->request.cooperative)
            g_hash_table_add(p->cooperative, key_of(entry, true));
        if (head.kind != ENTRY_TEXT && entry->count)
            g_ptr_array_add(p->entries[head.kind], (void *)entry);
        at += head.size;
    }
}

static void add_process(collection *all, const char *name, bytes journal)
{
    const journal_header *top = (const journal_header *)journal.data;
    g_autoptr(GHashTable) kernels = table_new(NULL);
    g_autoptr(GHashTable) cooperative = table_new(NULL);
    process p = {all, name, journal, .kernels = kernels, .cooperative = cooperative};
    for (size_t kind = 0; kind < G_N_ELEMENTS(p.entries); kind++)
        p.entries[kind] = g_ptr_array_new();
    list_entries(&p);
    /* A helper process that is killed before it launches anything has lost nothing. */
    bool launched =
        g_hash_table_size(kernels) || p.entries[ENTRY_TIMED]->len || p.entries[ENTRY_REFUSED]->len;
    all->gaps |= top->gaps & ~(launched ? 0 : 1U << GAP_ENDED_ABRUPTLY);
    all->has_times |= p.entries[ENTRY_TIMED]->len > 0;
    for (run_gap gap = 0; gap < GAP_COUNT; gap++)
        all->errors[gap] = MAX(all->errors[gap], top->errors[gap]);
    all->run->driver_version = MAX(all->run->driver_version, top->driver_version);
    for (size_t i = 0; i < p.entries[ENTRY_TIMED]->len; i++)
        write_launch(&p, p.entries[ENTRY_TIMED]->pdata[i], 0);
    write_untimed(&p);
    for (size_t i = 0; i < p.entries[ENTRY_REFUSED]->len; i++)
        add_refusal(&p, p.entries[ENTRY_REFUSED]->pdata[i]);
    if (p.entries[ENTRY_TRACED]->len && !all->run->traced.symbol) {
        const journal_entry *traced = p.entries[ENTRY_TRACED]->pdata[0];
        all->run->traced =
            (traced_launch){g_strdup(text_at(journal, traced->request.symbol)), traced->request,
                            reported_regs(traced), traced->facts.local_bytes, traced->nanoseconds};
    }
    for (size_t kind = 0; kind < G_N_ELEMENTS(p.entries); kind++)
        g_ptr_array_unref(p.entries[kind]);
}

static void write_list(FILE *out, const char *key, json_t *list)
{
    fprintf(out, ",\n\"%s\": [", key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        fputs(i ? ",\n" : "\n", out);
        json_dumpf(json_array_get(list, i), out, 0);
    }
    fputc(']', out);
}

/* A wait cannot be told from work that was not recorded. */
static void write_account(collection *all, const time_account *account)
{
    if (all->run->capture || all->gaps & GAPS_THAT_LOSE_TIMES || !all->has_times)
        return;
    all->gaps |= (uint64_t)!account << GAP_NO_WAITS;
    if (!account || all->gaps >> GAP_NO_WAITS & 1)
        return;
    g_autoptr(json_t) gpus = json_array();
    for (size_t i = 0; i < account->gpus->len; i++)
        json_array_append_new(gpus,
                              occplan_json_of_gpu_time(&g_array_index(account->gpus, gpu_time, i)));
    fprintf(all->out, ",\n\"calls\": %" PRIu64, account->host_events);
    write_list(all->out, "time", gpus);
}

static void write_gaps(collection *all, size_t processes)
{
    const uint64_t failures = 1U << GAP_TRACE_FAILED | 1U << GAP_TRACED_REFUSED;
    if (!processes)
        all->gaps |= 1U << (all->run->has_gpu() ? GAP_NOT_LOADED : GAP_NO_GPU);
    else if (!all->gaps && !all->written && !json_object_size(all->refused) && !all->run->has_gpu())
        all->gaps |= 1U << GAP_NO_GPU;
    if (all->gaps & 1U << GAP_TRACING && !all->run->traced.symbol && !(all->gaps & failures))
        all->gaps |= 1U << GAP_NO_MATCH;
    g_autoptr(json_t) gaps = json_array();
    for (run_gap gap = 0; gap < GAP_COUNT; gap++) {
        if (!(all->gaps >> gap & 1))
            continue;
        json_t *entry = json_pack("{ss}", "kind", occplan_gap_spelling(gap));
        set_figure(entry, "status", all->errors[gap] ? all->errors[gap] : -1);
        json_array_append_new(gaps, entry);
    }
    write_list(all->out, "gaps", gaps);
}

occplan_status occplan_collect_journals(program_run *run, batch_reader *batches, FILE *out,
                                        occplan_error *error)
{
    g_autoptr(json_t) gpus = json_array();
    g_autoptr(json_t) refused = json_object();
    g_autoptr(GDir) folder = g_dir_open(run->folder, 0, NULL);
    collection all = {run, batches, .out = out, .gpus = gpus, .refused = refused};
    size_t processes = 0;
    all.gaps |= (uint64_t)occplan_has_stragglers(run->folder) << GAP_OUTLIVED;
    const time_account *account = occplan_finish_batches(batches);
    fprintf(out, "{\"format\": \"occplan-run\", \"version\": %d,\n\"launches\": [",
            RUN_FILE_VERSION);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        if (!g_str_has_prefix(name, JOURNAL_PREFIX))
            continue;
        g_autofree char *path = g_build_filename(run->folder, name, NULL);
        g_autoptr(GBytes) content = NULL;
        TRY(occplan_map_file(path, &content, error));
        processes++;
        if (g_bytes_get_size(content) >= sizeof(journal_header))
            add_process(&all, name, bytes_of(content));
        else
            all.gaps |= 1U << GAP_OUT_OF_ROOM;
    }
    fputc(']', out);
    g_autoptr(json_t) refusals = json_array();
    for (void *at = json_object_iter(refused); at; at = json_object_iter_next(refused, at))
        json_array_append(refusals, json_object_iter_value(at));
    write_list(out, "refused", refusals);
    write_list(out, "gpus", gpus);
    write_account(&all, account);
    write_gaps(&all, processes);
    fputs("}\n", out);
    return OCCPLAN_OK;
}
