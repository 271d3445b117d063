/* Every flag, and parsing them. */
#include "options.h"

#include "support/text.h"

enum {
    EVERYWHERE = (IN_PIPES << 1) - 1,
    LAUNCHES = IN_PLAN | IN_BATCH | IN_PROBE | IN_EXPLAIN | IN_SWEEP | IN_INSPECT,
    FROM_FILE = IN_PLAN | IN_PROBE | IN_EXPLAIN | IN_SWEEP,
    GATED = IN_PLAN | IN_PROBE | IN_MATMUL | IN_INSPECT
};

/* clang-format off */
const option options[] = {
    {"Which GPU", "gpu", "NAME|FILE", EVERYWHERE, "titan-rtx, a100, a captured file, or deviceQuery output"},
    {NULL, "arch", "CC", EVERYWHERE, "an architecture alone: 7.5, sm_75, sm_90a"},
    {NULL, "device", "N", EVERYWHERE, "a GPU of this machine (the default is 0)"},
    {NULL, "sms", "N", EVERYWHERE, "only so many SMs are usable"},
    {NULL, "mig", "PROFILE", EVERYWHERE, "a MIG instance, such as 1g.10gb"},
    {NULL, "catalog", "FILE", EVERYWHERE, "add GPUs and architectures from a JSON file"},

    {"The launch", "threads", "N|XxYxZ", LAUNCHES, "block size; without it, the best one is found"},
    {NULL, "regs", "N", LAUNCHES | IN_MATMUL, "registers per thread"},
    {NULL, "smem", "SIZE", LAUNCHES | IN_MATMUL, "dynamic shared memory: 61440, 0xf000, 60K"},
    {NULL, "static-smem", "SIZE", LAUNCHES, "static shared memory"},
    {NULL, "smem-per-thread", "SIZE", LAUNCHES, "dynamic shared memory that grows with the block"},
    {NULL, "barriers", "N", LAUNCHES, "named barriers (the default is 1)"},
    {NULL, "carveout", "PERCENT", LAUNCHES, "the shared memory carve-out hint; -1 is none"},
    {NULL, "grid", "N|XxYxZ", LAUNCHES, "blocks in the grid"},
    {NULL, "cluster", "N|XxYxZ", LAUNCHES | IN_MATMUL, "blocks in a cluster"},
    {NULL, "cluster-policy", "POLICY", LAUNCHES, "spread (the default) or balance"},
    {NULL, "cooperative", NULL, LAUNCHES, "a cooperative launch"},
    {NULL, "tmem-columns", "N", LAUNCHES, "tensor memory"},
    {NULL, "launch-bounds", "N", LAUNCHES, "the kernel's own limit on threads"},
    {NULL, "no-opt-in", NULL, LAUNCHES, "without the opt-ins for large memory and clusters"},
    {NULL, "from", "FILE", FROM_FILE, "take the launch from a log, profile or binary"},
    {NULL, "kernel", "PATTERN", FROM_FILE | IN_INSPECT, "which of its kernels: part of a name, or a * pattern"},
    {NULL, "target-blocks", "N", IN_PLAN, "ask what keeps N blocks per SM"},

    {"The matmul", "style", "STYLE", IN_MATMUL, "triton (the default), wmma, cutlass2 or cutlass3"},
    {NULL, "dtype", "TYPE", IN_MATMUL, "fp16 (the default), bf16, tf32, fp32, fp8 or int8"},
    {NULL, "accumulate", "TYPE", IN_MATMUL, "the type of the sums: fp32, fp16 or int32"},
    {NULL, "out-dtype", "TYPE", IN_MATMUL, "the type of the result"},
    {NULL, "shape", "MxNxK", IN_MATMUL, "the problem"},
    {NULL, "tile", "MxNxK", IN_MATMUL, "one block's tile; without it, configs are ranked"},
    {NULL, "warps", "N", IN_MATMUL, "warps in a block"},
    {NULL, "stages", "N", IN_MATMUL, "pipeline stages"},
    {NULL, "skew", "BYTES", IN_MATMUL, "wmma: padding after each row in shared memory"},
    {NULL, "split-k", "N", IN_MATMUL, "blocks that share one tile's K"},
    {NULL, "schedule", "NAME", IN_MATMUL, "cutlass3: cooperative (the default) or pingpong"},
    {NULL, "no-c", NULL, IN_MATMUL, "cutlass3: the epilogue reads no C"},
    {NULL, "unaligned", NULL, IN_MATMUL, "triton: pointers or strides are not multiples of 16"},
    {NULL, "configs", "FILE.csv", IN_MATMUL, "rank these: block_m,block_n,block_k,num_warps,num_stages"},
    {NULL, "top", "N", IN_MATMUL, "show only the best N"},

    {"What was seen", "observed-blocks", "N", IN_EXPLAIN, "blocks at once, on the whole GPU"},
    {NULL, "observed-blocks-per-sm", "N", IN_EXPLAIN, "blocks at once, on one SM"},
    {NULL, "timings", "FILE.csv", IN_EXPLAIN, "kernel time against block count: blocks,time"},
    {NULL, "trace", "FILE", IN_EXPLAIN | IN_PROBE, "a saved trace; needs no GPU"},
    {NULL, "solo-trace", "FILE", IN_EXPLAIN, "the same kernel with one block, to compare with"},

    {"The two kernels", "first", "KEY=N,...", IN_CORUN, "the one that is running; keys are the launch flags"},
    {NULL, "second", "KEY=N,...", IN_CORUN, "the one that comes later"},
    {NULL, "probe", NULL, IN_CORUN, "confirm it on the GPU, with two streams"},

    {"Measuring", "workload", "NAME", IN_SWEEP, "idle, fp32, tensor, l2-read, l2-write, matmul or all"},
    {NULL, "save-trace", "FILE", IN_PROBE | IN_SWEEP, "keep each block's SM, start and end"},
    {NULL, "save-timings", "FILE.csv", IN_SWEEP, "keep time against blocks"},
    {NULL, "launches", "N", IN_VERIFY, "random launches to probe (the default is 200)"},
    {NULL, "pairs", "N", IN_VERIFY, "probe random pairs of kernels instead"},
    {NULL, "seed", "N", IN_VERIFY, "the same seed gives the same launches"},
    {NULL, "save", "FILE.csv", IN_VERIFY, "keep every launch and its result"},

    {"Gates, which exit 1", "min-blocks", "N", GATED | IN_BATCH, "fail below N blocks per SM"},
    {NULL, "min-occupancy", "F", GATED | IN_BATCH, "fail below this occupancy: 0.5 or 50%"},
    {NULL, "baseline", "FILE", GATED, "fail on a block lost since an earlier log, binary or --json"},

    {"Output", "json", NULL, EVERYWHERE, "the same as --format json"},
    {NULL, "format", "FORMAT", EVERYWHERE, "text, json, markdown or html"},
    {NULL, "output", "FILE", EVERYWHERE, "write there, whole or not at all"},
    {NULL, "help", NULL, EVERYWHERE, "this text"},
    {NULL, "version", NULL, EVERYWHERE, "the version"},
    {NULL, NULL, NULL, 0, NULL},
};
/* clang-format on */
G_STATIC_ASSERT(G_N_ELEMENTS(options) <= MOST_OPTIONS);

static occplan_status refuse_unknown(const char *given, occplan_error *error)
{
    const char *names[G_N_ELEMENTS(options)];
    g_autoptr(GPtrArray) spelled = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        g_ptr_array_add(
            spelled,
            (void *)(names[i] = options[i].name ? g_strconcat("--", options[i].name, NULL) : NULL));
    g_autofree char *name = g_strndup(given, MIN(strcspn(given, "="), 60));
    g_autofree char *suggestion = occplan_suggestion(name, names);
    return BAD_INPUT(error, "unknown flag %s%s", name,
                     *suggestion ? suggestion : "; see occplan --help");
}

/* GLib would take the next flag for a missing value, and ignore one given to a switch. */
static occplan_status check_spelling(char **argv, occplan_error *error)
{
    for (char **word = argv + 1; *word && !g_str_equal(*word, "--"); word++) {
        if (**word != '-' || !(*word)[1] || g_str_equal(*word, "-h"))
            continue;
        size_t length = strcspn(*word + 2, "=");
        const option *o = options;
        while (o->name &&
               ((*word)[1] != '-' || strncmp(o->name, *word + 2, length) != 0 || o->name[length]))
            o++;
        if (!o->name)
            return refuse_unknown(*word, error);
        bool attached = (*word)[2 + length] == '=';
        if (!o->value && attached)
            return BAD_INPUT(error, "--%s: takes no value", o->name);
        if (o->value && !attached && (!*++word || g_str_has_prefix(*word, "--")))
            return BAD_INPUT(error, "--%s: needs a value (%s)", o->name, o->value);
    }
    return OCCPLAN_OK;
}

occplan_status parse_arguments(char **argv, arguments *args, occplan_error *error)
{
    TRY(check_spelling(argv, error));
    GOptionEntry entries[G_N_ELEMENTS(options) + 1] = {{.long_name = G_OPTION_REMAINING,
                                                        .arg = G_OPTION_ARG_FILENAME_ARRAY,
                                                        .arg_data = &args->operands}};
    /* As file names, values are not converted to another character set. */
    for (size_t i = 0; options[i].name; i++)
        entries[i + 1] = (GOptionEntry){
            .long_name = options[i].name,
            .short_name = g_str_equal(options[i].name, "help") ? 'h' : 0,
            .arg = options[i].value ? G_OPTION_ARG_FILENAME : G_OPTION_ARG_NONE,
            .arg_data = options[i].value ? (void *)&args->values[i] : &args->switches[i]};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, entries, NULL);
    g_auto(GStrv) words = g_strdupv(argv);
    g_autoptr(GError) failure = NULL;
    if (!g_option_context_parse_strv(context, &words, &failure))
        return BAD_INPUT(error, "%s", failure->message);
    if (!args->operands)
        args->operands = g_new0(char *, 1);
    return OCCPLAN_OK;
}

occplan_status check_arguments(const arguments *args, command_set bit, const char *name,
                               occplan_error *error)
{
    for (size_t i = 0; options[i].name; i++)
        if ((args->values[i] || args->switches[i]) && !(options[i].commands & bit))
            return BAD_INPUT(error, "--%s: does not apply to %s; see occplan %s --help",
                             options[i].name, name, name);
    return OCCPLAN_OK;
}

const char *argument(const arguments *args, const char *name)
{
    for (size_t i = 0; options[i].name; i++)
        if ((args->values[i] || args->switches[i]) && g_str_equal(options[i].name, name))
            return args->values[i] ? args->values[i] : "true";
    return NULL;
}

void arguments_clear(arguments *args)
{
    for (size_t i = 0; i < MOST_OPTIONS; i++)
        g_free(args->values[i]);
    g_strfreev(args->operands);
}
