/* Reading a baseline: any input, or our own JSON. */
#include "answers/gates/baseline.h"

#include "catalog/catalog.h"
#include "launch/writing.h"
#include "readers/binaries/binary.h"
#include "readers/json_stream.h"
#include "support/arena.h"
#include "support/file.h"
#include "support/text.h"

enum {
    BASELINE_SCHEMA = 1
};

typedef struct {
    survey *s;
    occplan_kernels *kernels;
    GArray *records;
} json_baseline;

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static int64_t count_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? MAX(json_integer_value(value), -1) : -1;
}

static occplan_dim3 dims_at(const json_t *object, const char *key)
{
    uint32_t sides[3];
    for (size_t i = 0; i < 3; i++)
        sides[i] = (uint32_t)json_integer_value(json_array_get(json_object_get(object, key), i));
    return (occplan_dim3){sides[0], sides[1], sides[2]};
}

static occplan_status read_plan(json_baseline *b, json_t *plan, record *r, occplan_error *error)
{
    const char *arch = NULL;
    int blocks = 0;
    int threads = 0;
    if (json_unpack(plan, "{ss si s?i}", "arch", &arch, "blocks_per_sm", &blocks, "threads",
                    &threads) ||
        blocks < 0 || threads < 0)
        return BAD_INPUT(error, "expected the --json output of a plan, inspect or check, with "
                                "`arch` and `blocks_per_sm`");
    *r = (record){occplan_kernels_text(b->kernels, "%s", arch),
                  NULL,
                  (uint32_t)threads,
                  (uint32_t)blocks,
                  OCCPLAN_STATE_RUNS,
                  json_is_true(json_object_get(plan, "threads_chosen"))};
    if (!json_object_get(plan, "launch"))
        return OCCPLAN_OK;
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    TRY_AT(occplan_launch_from_json(json_object_get(plan, "launch"), &launch, error), error,
           "launch");
    r->launch = arena_copy(b->s->arena, &launch, sizeof launch);
    return OCCPLAN_OK;
}

static void read_figures(json_baseline *b, const json_t *entry, occplan_kernel *kernel)
{
    uint32_t major = 0;
    uint32_t minor = 0;
    const char *target =
        text_at(entry, "target") ? text_at(entry, "target") : text_at(entry, "arch");
    if (target && occplan_parse_arch_name(target, &major, &minor))
        occplan_kernel_set_target(b->kernels, kernel, 10 * major + minor,
                                  g_str_has_suffix(target, "a")   ? "a"
                                  : g_str_has_suffix(target, "f") ? "f"
                                                                  : "");
    if (text_at(entry, "file"))
        build_of(kernel)->file = occplan_kernels_keep(b->kernels, text_at(entry, "file"));
    kernel->regs = count_at(entry, "regs");
    kernel->static_smem = count_at(entry, "static_smem");
    kernel->smem = count_at(entry, "smem");
    kernel->barriers = count_at(entry, "barriers");
    kernel->tmem_columns = count_at(entry, "tmem_columns");
    kernel->launch_bounds = count_at(entry, "launch_bounds");
    kernel->stack_bytes = count_at(entry, "stack");
    kernel->spill_bytes = count_at(entry, "spills");
    kernel->threads = dims_at(entry, "threads");
    kernel->cluster = dims_at(entry, "cluster");
}

static occplan_status read_state(json_baseline *b, const json_t *entry, record *r,
                                 occplan_error *error)
{
    occplan_state state = 0;
    while (occplan_state_name(state) &&
           g_strcmp0(occplan_state_name(state), text_at(entry, "state")))
        state++;
    if (!occplan_state_name(state) || !text_at(entry, "gpu_arch"))
        return BAD_INPUT(error, "expected a cell of occplan check, with `state` and `gpu_arch`");
    r->state = state;
    r->arch = occplan_kernels_text(b->kernels, "%s", text_at(entry, "gpu_arch"));
    return OCCPLAN_OK;
}

static occplan_status read_entry(void *data, const char *list, json_t *entry, occplan_error *error)
{
    json_baseline *b = data;
    bool is_plan = g_str_equal(list, "plans");
    const char *symbol = text_at(entry, "symbol");
    occplan_kernel *kernel =
        occplan_kernels_add(b->kernels, "json", symbol && !is_plan ? symbol : "");
    json_t *plan =
        is_plan ? entry : json_object_get(entry, json_object_get(entry, "plan") ? "plan" : "best");
    record r = {.state = OCCPLAN_STATE_RUNS};
    if (is_plan || (plan && !json_is_null(plan)))
        TRY(read_plan(b, plan, &r, error));
    if (is_plan) {
        kernel->stack_bytes = count_at(entry, "stack");
        kernel->spill_bytes = count_at(entry, "spills");
    } else {
        read_figures(b, entry, kernel);
    }
    if (g_str_equal(list, "cells"))
        TRY(read_state(b, entry, &r, error));
    g_array_append_val(b->records, r);
    return occplan_kernels_check_limits(b->kernels, error);
}

static occplan_status check_root(json_t *root, occplan_error *error)
{
    if (count_at(root, "schema") > BASELINE_SCHEMA)
        return BAD_INPUT(error, "schema: %" PRId64 " needs a newer occplan",
                         count_at(root, "schema"));
    size_t i = 0;
    json_t *finding = NULL;
    json_array_foreach (json_object_get(root, "findings"), i, finding)
        if (g_strcmp0(text_at(finding, "code"), occplan_code_spelling(CODE_INCOMPLETE_INPUT)) == 0)
            return BAD_INPUT(error, "it was made from input that is cut off");
    return OCCPLAN_OK;
}

static occplan_status read_json(json_baseline *b, const char *path, bytes input,
                                occplan_error *error)
{
    static const char *const lists[] = {"plans", "kernels", "cells", NULL};
    static const char *const skipped[] = {"findings", "tries",  "gains", "limits", "limiters",
                                          "headroom", "reason", "name",  "kernel", NULL};
    g_autoptr(json_t) root = NULL;
    TRY(occplan_json_stream(occplan_regular_path(path), input,
                            &(json_visitor){lists, skipped, read_entry, b, NULL}, &root, error));
    TRY(check_root(root, error));
    for (const char *const *list = lists; *list; list++)
        if (json_object_get(root, *list))
            return OCCPLAN_OK;
    return read_entry(b, "plans", root, error);
}

static occplan_status read_any(json_baseline *b, const char *path, occplan_error *error)
{
    if (occplan_is_triton_cache(path))
        return occplan_read_path(b->kernels, path, error);
    g_autoptr(GBytes) content = NULL;
    TRY(occplan_map_file(path, &content, error));
    bytes input = bytes_of(content);
    if (!occplan_starts_as_json(input.data, input.length) || occplan_json_recording_format(input) ||
        occplan_notebook_format.recognises(input))
        return occplan_read_bytes(b->kernels, input, occplan_path_name(path), error);
    b->records = g_array_new(FALSE, FALSE, sizeof(record));
    TRY_AT(read_json(b, path, input, error), error, "%s", occplan_path_name(path));
    return OCCPLAN_OK;
}

occplan_status occplan_read_baseline(survey *s, baseline *b, occplan_error *error)
{
    const occplan_gpu *only = s->gpus->len == 1 ? s->gpus->pdata[0] : NULL;
    json_baseline reading = {
        s, s->earlier = occplan_kernels_new(only ? occplan_gpu_describe(only)->arch->name : NULL),
        NULL};
    occplan_kernels_want_ptx(reading.kernels);
    reading.kernels->wants_file = s->wants_file;
    reading.kernels->chooser = s->chooser;
    occplan_status status = read_any(&reading, s->baseline, error);
    *b = (baseline){reading.kernels, reading.records};
    TRY(status);
    TRY_AT(occplan_check_whole(reading.kernels, error), error, "%s",
           occplan_path_name(s->baseline));
    return OCCPLAN_OK;
}
