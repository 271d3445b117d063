/* The out-of-resource errors of Triton, Inductor, CUTLASS and IREE. */
#include "readers/logs/log.h"

enum {
    GPUS_NAMED = 3,
    LONGEST_SUBJECT = 400,
    MOST_ERRORS = 2000,
    LIMIT_SHARED_WITH_OTHERS = 65536
};

/* Messages of the shape "WORDS ASKED WORDS LIMIT". */
static const struct form {
    const char *before_asked, *before_limit;
    const char *resource; /* "shared memory", "tensor memory" or "threads" */
} forms[] = {
    {"requires", "bytes shared memory but device supports", "shared memory"},
    {"uses", "bytes of shared memory; exceeded the limit of", "shared memory"},
    {"Requested shared memory size of", "larger than allowed size of", "shared memory"},
};

static bool has_limit(const occplan_arch *arch, bool tensor_memory, int64_t limit)
{
    return limit == (tensor_memory ? arch->tmem_columns : arch->smem_per_block_optin);
}

typedef struct {
    occplan_kernels *kernels;
    GHashTable *seen; /* a traceback repeats its error, and so does every rank */
    GPtrArray *gpus;  /* the whole catalogue, once it is needed */
} error_reader;

static const occplan_gpu_info *gpu_at(error_reader *r, size_t index)
{
    occplan_gpu *gpu = NULL;
    const char *id = occplan_catalog_gpu_id(NULL, index);
    if (index == r->gpus->len && id && occplan_gpu_find(NULL, id, &gpu, NULL) == OCCPLAN_OK)
        g_ptr_array_add(r->gpus, gpu);
    return index < r->gpus->len ? occplan_gpu_describe(r->gpus->pdata[index]) : NULL;
}

/* "8.6 (rtx-3050, a10 and others), 8.9 (...)" */
static char *gpus_with_limit(error_reader *r, bool tensor_memory, int64_t limit)
{
    GString *list = g_string_new(NULL);
    const char *name = NULL;
    for (size_t a = 0; (name = occplan_catalog_arch_name(NULL, a)); a++) {
        g_autoptr(GPtrArray) ids = g_ptr_array_new();
        const occplan_gpu_info *gpu = NULL;
        for (size_t g = 0; (gpu = gpu_at(r, g)); g++)
            if (has_limit(gpu->arch, tensor_memory, limit) && g_str_equal(gpu->arch->name, name))
                g_ptr_array_add(ids, (void *)gpu->id);
        size_t shown = MIN(ids->len, GPUS_NAMED);
        if (shown)
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", name);
        for (size_t i = 0; i < shown; i++)
            g_string_append_printf(list, "%s%s%s", i ? ", " : " (",
                                   (char *)ids->pdata[i * ids->len / shown],
                                   i + 1 < shown      ? ""
                                   : shown < ids->len ? " and others)"
                                                      : ")");
    }
    return g_string_free(list, FALSE);
}

static void add_error(error_reader *r, const char *subject, int64_t asked, int64_t limit)
{
    if (asked <= limit || !g_hash_table_add(r->seen, g_strdup_printf("%" PRId64 " %" PRId64 " %s",
                                                                     asked, limit, subject)))
        return;
    bool tensor_memory = strcmp(subject, "tensor memory") == 0;
    bool threads = strcmp(subject, "threads") == 0;
    occplan_kernel *kernel = occplan_kernels_add(
        r->kernels, "error",
        tensor_memory || threads || strcmp(subject, "shared memory") == 0 ? "" : subject);
    if (threads) {
        kernel->threads = (occplan_dim3){(uint32_t)MIN(asked, INT32_MAX), 1, 1};
        occplan_kernel_note(r->kernels, kernel,
                            "It asks for %" PRId64 " threads, but its registers allow %" PRId64
                            ". Use fewer warps.",
                            asked, limit);
        return;
    }
    *(tensor_memory ? &kernel->tmem_columns : &kernel->smem) = asked;
    occplan_kernel_note(
        r->kernels, kernel,
        "It needs %" PRId64 " %s, which is %" PRId64 " (%.0f%%) over the limit of %" PRId64 ".",
        asked, tensor_memory ? "columns of tensor memory" : "B of shared memory", asked - limit,
        100 * (double)(asked - limit) / (double)MAX(limit, 1), limit);
    g_autofree char *owners = gpus_with_limit(r, tensor_memory, limit);
    if (*owners)
        occplan_kernel_note(
            r->kernels, kernel, "That is the limit of compute capability %s%s.", owners,
            limit == LIMIT_SHARED_WITH_OTHERS ? ", but also of AMD and Intel GPUs" : "");
    else
        occplan_kernel_note(r->kernels, kernel, "No NVIDIA GPU in the tables has that limit.");
}

static bool accept_amount(const char **at, int64_t *value)
{
    *at += strspn(*at, ": ");
    return occplan_accept_number(at, false, value);
}

/* "RESOURCE, Required: N, Hardware limit: N", with or without any of the separators. */
static void read_triton(error_reader *r, const char *start)
{
    const char *c = start;
    for (; *c && c < start + LONGEST_SUBJECT && !occplan_accept(&(const char *){c}, "Required:");
         c++) {
        /* Then this one was only the name of the exception. */
        if (occplan_accept(&(const char *){c}, "out of resource"))
            return;
    }
    g_autofree char *subject =
        g_strstrip(g_strdelimit(g_strndup(start, (size_t)(c - start)), ",:\n", ' '));
    int64_t asked = 0;
    int64_t limit = 0;
    if (!occplan_accept(&c, "Required") || !accept_amount(&c, &asked))
        return;
    c += strspn(c, ",. ");
    if ((occplan_accept(&c, "Hardware limitation") || occplan_accept(&c, "Hardware limit")) &&
        accept_amount(&c, &limit))
        add_error(r, subject, asked, limit);
}

static void read_form(error_reader *r, const struct form *form, const char *c)
{
    int64_t asked = 0;
    int64_t limit = 0;
    if (occplan_accept(&c, form->before_asked) && accept_amount(&c, &asked) &&
        occplan_accept(&c, form->before_limit) && accept_amount(&c, &limit))
        add_error(r, form->resource, asked, limit);
}

occplan_status occplan_read_error_text(occplan_kernels *kernels, const char *text,
                                       occplan_error *error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) gpus = g_ptr_array_new_with_free_func((GDestroyNotify)occplan_gpu_free);
    error_reader r = {kernels, seen, gpus};
    for (const char *at = text; *at; at++) {
        if (!g_ascii_isalpha(*at) || (at > text && g_ascii_isalnum(at[-1])))
            continue;
        const char *c = at;
        if (occplan_accept(&c, "out of resource"))
            read_triton(&r, c + (*c == 's'));
        for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
            read_form(&r, &forms[i], at);
        if (g_hash_table_size(seen) > MOST_ERRORS)
            return BAD_INPUT(error, "is past the limit of %d different out-of-resource errors",
                             MOST_ERRORS);
    }
    return OCCPLAN_OK;
}
