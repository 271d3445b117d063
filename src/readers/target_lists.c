/* Lists of targets, as people write them. */
#include "readers/targets.h"

#include "catalog/catalog.h"

#define ANY_KERNEL "(any kernel)"

enum {
    LONGEST_LIST = 1 << 14
};

static bool cut_suffix(char *word, const char *suffix)
{
    bool found = g_str_has_suffix(word, suffix);
    if (found)
        word[strlen(word) - strlen(suffix)] = '\0';
    return found;
}

/* `with_ptx`: machine code brings its PTX, as after nvcc's -arch. */
static occplan_status add_word(char *word, bool with_ptx, GArray *targets, occplan_error *error)
{
    bool only_real = cut_suffix(word, "-real");
    bool only_ptx = cut_suffix(word, "-virtual") || g_str_has_prefix(word, "compute");
    /* A number without a point is CMake's, where it means both. */
    with_ptx |= cut_suffix(word, "+ptx") || (g_ascii_isdigit(*word) && !strchr(word, '.'));
    uint32_t major = 0;
    uint32_t minor = 0;
    if (!occplan_parse_arch_name(word, &major, &minor) || major > 99)
        return BAD_INPUT(error,
                         "'%.40s' is no target; expected a list of numbers, such as "
                         "\"7.5;9.0a+PTX\", \"80-real;90\" or \"sm_80 compute_90\"",
                         word);
    char last = word[strlen(word) - 1];
    target t = {10 * major + minor, (char)(g_ascii_isalpha(last) ? last : '\0'), false};
    if (!only_ptx)
        g_array_append_val(targets, t);
    t.ptx = true;
    if (only_ptx || (with_ptx && !only_real))
        g_array_append_val(targets, t);
    return OCCPLAN_OK;
}

occplan_status occplan_parse_targets(const char *list, GArray *targets, occplan_error *error)
{
    static const char *const virtual_keys[] = {"arch", "-arch", "--gpu-architecture", NULL};
    if (strlen(list) > LONGEST_LIST)
        return BAD_INPUT(error, "is past the limit of %d characters", LONGEST_LIST);
    g_autofree char *lower = g_ascii_strdown(list, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, " \t\r\n;,='\"[](){}\\", -1);
    size_t earlier = targets->len;
    /* The `code` that follows an `arch` says what is made of it. */
    bool arch_is_built = !strstr(lower, "code");
    bool after_arch = false;
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        bool is_key = **word == '-' || g_str_equal(*word, "arch") || g_str_equal(*word, "code") ||
                      strstr(*word, "cuda");
        if (g_str_equal(*word, "+ptx") && targets->len > earlier) {
            target last = g_array_index(targets, target, targets->len - 1);
            last.ptx = true;
            g_array_append_val(targets, last);
        } else if (!is_key && !g_str_has_prefix(*word, "lto_") && (!after_arch || arch_is_built)) {
            TRY(add_word(*word, after_arch, targets, error));
        }
        after_arch = g_strv_contains(virtual_keys, *word);
    }
    return targets->len > earlier ? OCCPLAN_OK : BAD_INPUT(error, "names no target");
}

void occplan_add_targets(occplan_kernels *kernels, const GArray *targets)
{
    for (size_t i = 0; i < targets->len; i++) {
        target t = g_array_index(targets, target, i);
        GPtrArray *list = t.ptx ? kernels->ptx : kernels->items;
        if (list)
            occplan_kernel_set_target(
                kernels,
                occplan_kernels_add_to(list, kernels, t.ptx ? "target_ptx" : "target", ANY_KERNEL),
                t.sm, (char[]){t.suffix, '\0'});
    }
}
