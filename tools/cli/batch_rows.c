#include "batch_rows.h"

#include <math.h>

enum {
    FLUSH_BYTES = 1 << 16,
    RESULT_BYTES = 512
};

static const char *const results[] = {"schema",
                                      "gpu",
                                      "block_threads",
                                      "launchable",
                                      "blocks_per_sm",
                                      "api_blocks_per_sm",
                                      "concurrent_blocks",
                                      "occupancy",
                                      "max_threads_per_block",
                                      "waves",
                                      "carveout_bytes",
                                      "limiters",
                                      "error",
                                      NULL};

static void flush(row_writer *w)
{
    fwrite(w->pending->str, 1, w->pending->len, w->c->stream);
    g_string_truncate(w->pending, 0);
}

/* Room for so many more bytes; `commit` says how far they reached. */
static char *reserve(row_writer *w, size_t bytes)
{
    size_t used = w->pending->len;
    if (used + bytes >= w->pending->allocated_len)
        g_string_truncate(g_string_set_size(w->pending, used + bytes), used);
    return w->pending->str + used;
}

static void commit(row_writer *w, const char *end)
{
    w->pending->len = (size_t)(end - w->pending->str);
}

static void add_field(row_writer *w, const char *text, char ending)
{
    char *end = occplan_csv_write_field(reserve(w, 2 * strlen(text) + 4), text);
    *end++ = ending;
    commit(w, end);
}

/* printf would take most of the time of a row. */
static char *put_number(char *out, uint64_t value, int least_digits)
{
    char digits[20];
    int count = 0;
    for (; value || count < least_digits; value /= 10)
        digits[count++] = (char)('0' + value % 10);
    while (count)
        *out++ = digits[--count];
    return out;
}

static char *put_count(char *out, uint64_t value, bool known)
{
    out = known ? put_number(out, value, 1) : out;
    *out++ = ',';
    return out;
}

/* To six decimals, without the zeros at the end. */
static char *put_fraction(char *out, double value, bool known)
{
    if (!known || value > 1e12)
        return known ? out + g_snprintf(out, 32, "%.6g,", value) : put_count(out, 0, false);
    uint64_t millionths = (uint64_t)llrint(value * 1e6);
    out = put_number(out, millionths / 1000000, 1);
    *out++ = '.';
    out = put_number(out, millionths % 1000000, 6);
    while (out[-1] == '0' && out[-2] != '.')
        out--;
    *out++ = ',';
    return out;
}

static void add_results(row_writer *w, const occplan_gpu_info *gpu, const occplan_launch *launch,
                        const occplan_residency *r)
{
    add_field(w, "1", ',');
    add_field(w, gpu->name, ',');
    char *out = reserve(w, RESULT_BYTES);
    out = put_count(out, occplan_dim3_count(launch->threads), true);
    out = stpcpy(out, r->launchable ? "true," : "false,");
    out = put_count(out, r->blocks_per_sm, true);
    out = put_count(out, r->api_blocks_per_sm, true);
    out = put_count(out, r->concurrent_blocks, gpu->sms);
    out = put_fraction(out, r->occupancy, true);
    out = put_count(out, r->max_threads_per_block, true);
    out = put_fraction(out, r->waves, r->waves > 0);
    out = put_count(out, r->carveout_bytes, true);
    for (uint32_t left = r->limiters; left; left &= left - 1) {
        out = stpcpy(out, occplan_resource_name((occplan_resource)__builtin_ctz(left)));
        *out++ = left & (left - 1) ? '+' : ',';
    }
    *out++ = '\n';
    commit(w, out);
}

static void add_json(row_writer *w, const occplan_csv_row *row, const occplan_gpu *gpu,
                     const occplan_launch *launch, const char *problem)
{
    g_autoptr(occplan_plan) plan = NULL;
    g_autoptr(json_t) json = !problem && occplan_plan_launch(gpu, launch, &plan, NULL) == OCCPLAN_OK
                                 ? json_of_plan(gpu, plan)
                                 : json_object();
    json_t *input = json_object();
    for (size_t i = 0; i < MIN(row->count, w->header->count); i++)
        JSON_SET(input, w->header->fields[i], occplan_json_string(row->fields[i]));
    JSON_SET(json, "input", input);
    JSON_SET(json, "error", occplan_json_string(problem));
    fputs(w->rows++ ? ",\n" : "\n", w->c->stream);
    output_json(w->c, json, false);
}

void rows_begin(row_writer *w)
{
    if (wants_json(w->c)) {
        fputs("{\"schema\": 1, \"plans\": [", w->c->stream);
        return;
    }
    /* No name may come twice. The input keeps `gpu`; its other columns give way. */
    bool has_gpu = false;
    for (size_t i = 0; i < w->header->count; i++) {
        const char *name = w->header->fields[i];
        has_gpu = has_gpu || g_str_equal(name, "gpu");
        g_autofree char *free_name =
            g_strconcat(g_strv_contains(results, name) && !g_str_equal(name, "gpu") ? "input_" : "",
                        name, NULL);
        add_field(w, free_name, ',');
    }
    for (const char *const *name = results; *name; name++)
        add_field(w, has_gpu && g_str_equal(*name, "gpu") ? "gpu_name" : *name,
                  name[1] ? ',' : '\n');
}

void rows_add(row_writer *w, const occplan_csv_row *row, const occplan_gpu *gpu,
              const occplan_launch *launch, const occplan_residency *residency, const char *problem)
{
    if (wants_json(w->c)) {
        add_json(w, row, gpu, launch, problem);
        return;
    }
    for (size_t i = 0; i < w->header->count; i++)
        add_field(w, i < row->count ? row->fields[i] : "", ',');
    if (problem)
        for (const char *const *name = results; *name; name++)
            add_field(w, name[1] ? "" : problem, name[1] ? ',' : '\n');
    else
        add_results(w, occplan_gpu_describe(gpu), launch, residency);
    if (w->pending->len >= FLUSH_BYTES)
        flush(w);
}

void rows_end(row_writer *w)
{
    flush(w);
    if (wants_json(w->c))
        fputs("\n]}\n", w->c->stream);
}
