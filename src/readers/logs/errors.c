/* Finding known messages in a text. */
#include "readers/logs/log.h"

#include "readers/logs/paste.h"

enum {
    MOST_ERRORS = 2000,
    MOST_TO_EXPLAIN = 200
};

typedef struct {
    const likely_cause *cause;
    const char *name;
} mention;

typedef struct {
    occplan_kernels *kernels;
    GHashTable *seen; /* a traceback repeats its error, and so does every rank */
    GArray *mentions; /* the first message for each likely cause */
    GArray *found;    /* of found_message, each once */
    const char *refusal;
} error_reader;

static void add_mention(error_reader *r, const likely_cause *cause, const message_figures *f)
{
    for (size_t i = 0; i < r->mentions->len; i++)
        if (g_array_index(r->mentions, mention, i).cause == cause)
            return;
    g_autofree char *name = g_strstrip(g_strndup(f->name, f->name_length));
    mention m = {cause, occplan_kernels_keep(r->kernels, name)};
    g_array_append_val(r->mentions, m);
}

static bool are_alike(const message_figures *a, const message_figures *b)
{
    return a->versions[0].sm == b->versions[0].sm && a->name_length == b->name_length &&
           memcmp(a->name, b->name, a->name_length) == 0;
}

static void add_found(error_reader *r, found_message m)
{
    size_t of_its_kind = 0;
    for (size_t i = 0; i < r->found->len; i++) {
        const found_message *other = &g_array_index(r->found, found_message, i);
        if (other->explain == m.explain &&
            (are_alike(&other->figures, &m.figures) || ++of_its_kind == MOST_TO_EXPLAIN))
            return;
    }
    g_array_append_val(r->found, m);
}

static void take_message(error_reader *r, const known_message *row, const message_figures *f)
{
    if (row->cause)
        add_mention(r, row->cause, f);
    else if (row->explain)
        add_found(r, (found_message){row->explain, *f});
    else if (row->refusal)
        r->refusal = r->refusal ? r->refusal : row->refusal;
    else if (g_hash_table_add(r->seen, g_strdup_printf("%" PRIuPTR " %" PRId64 " %" PRId64
                                                       " %" PRId64 " %u %u %u %u %u %u %d %.*s",
                                                       (uintptr_t)row->diagnose, f->asked, f->limit,
                                                       f->regs, f->grid.x, f->grid.y, f->grid.z,
                                                       f->block.x, f->block.y, f->block.z, f->axis,
                                                       (int)f->name_length, f->name)))
        row->diagnose(r->kernels, f);
}

/* Two letters rule out nearly every row at nearly every word. */
static bool may_start(const char *at, const char *pattern)
{
    return (at[0] | ' ') == (pattern[0] | ' ') &&
           ((at[1] | ' ') == (pattern[1] | ' ') || at[1] == '\n');
}

static bool read_message(error_reader *r, const char **at)
{
    message_figures figures;
    for (const known_message *row = occplan_known_messages; row->pattern; row++)
        if (may_start(*at, row->pattern) && occplan_match_message(at, row->pattern, &figures)) {
            take_message(r, row, &figures);
            return true;
        }
    return false;
}

static void add_cause(occplan_kernels *kernels, const mention *m)
{
    const likely_cause *cause = m->cause;
    g_autofree char *name = occplan_demangle(m->name);
    occplan_finding *finding = occplan_findings_add(
        kernels->findings, cause->code, cause->confidence, "%s%s%s",
        occplan_kernels_text(kernels, "%.200s", name), *name ? ": " : "", cause->cause);
    finding->experiment = cause->experiment;
    finding->fix = cause->fix;
}

/* A message with figures comes among words that say the same without them. */
static bool is_repeated(const error_reader *r, const likely_cause *cause)
{
    return g_hash_table_size(r->seen) &&
           (cause->code == CODE_SHARED_MEMORY || cause->code == CODE_REGISTERS);
}

static size_t add_causes(const error_reader *r, occplan_confidence confidence)
{
    size_t added = 0;
    for (size_t i = 0; i < r->mentions->len; i++) {
        const mention *m = &g_array_index(r->mentions, mention, i);
        if (m->cause->confidence == confidence && !is_repeated(r, m->cause)) {
            add_cause(r->kernels, m);
            added++;
        }
    }
    return added;
}

/* A bare list of targets is read only where there is nothing else. */
static size_t explain_found(const error_reader *r, const char *text, bool lists_too)
{
    if (!r->found->len && !lists_too)
        return 0;
    size_t earlier = r->kernels->findings->items->len;
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    g_auto(paste) p = {0};
    occplan_read_paste(&p, r->kernels, text, r->found);
    for (size_t i = 0; i < r->found->len; i++) {
        const found_message *m = &g_array_index(r->found, found_message, i);
        if (g_hash_table_add(done, GSIZE_TO_POINTER((uintptr_t)m->explain)))
            m->explain(&p, &m->figures);
    }
    if (!r->found->len)
        occplan_judge_lists(&p);
    return r->kernels->findings->items->len - earlier;
}

occplan_status occplan_read_error_text(occplan_kernels *kernels, const char *text, bool lists_too,
                                       occplan_error *error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) mentions = g_array_new(FALSE, FALSE, sizeof(mention));
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(found_message));
    error_reader r = {kernels, seen, mentions, found, NULL};
    for (const char *at = text; *at;) {
        if (!g_ascii_isalpha(*at) || (at > text && g_ascii_isalnum(at[-1])) ||
            !read_message(&r, &at))
            at++;
        else if (g_hash_table_size(seen) > MOST_ERRORS)
            return BAD_INPUT(error, "is past the limit of %d different out-of-resource errors",
                             MOST_ERRORS);
    }
    size_t likely = add_causes(&r, OCCPLAN_LIKELY);
    size_t causes =
        likely + explain_found(&r, text,
                               lists_too && !kernels->items->len && !kernels->findings->items->len);
    if (kernels->items->len)
        return OCCPLAN_OK;
    if (!causes && r.refusal)
        return BAD_INPUT(error, "%s", r.refusal);
    /* A list that covers the GPU explains no error. */
    if (!causes || (!likely && !found->len && !occplan_states_failure(kernels)))
        causes += add_causes(&r, OCCPLAN_POSSIBLE);
    kernels->only_messages = causes;
    return OCCPLAN_OK;
}
