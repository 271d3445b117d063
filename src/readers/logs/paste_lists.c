/* Finding lists of targets in a text. */
#include "readers/logs/paste.h"

enum {
    MOST_LISTS = 16,
    MOST_TARGETS = 200
};

#define NAMED "(?:sm|compute)_\\d{2,3}[af]?\\b"
#define DOTTED_ITEM "\\d\\d?\\.\\d[af]?(?: ?\\+PTX)?"
#define CMAKE_ITEM "\\d{2,3}[af]?(?:-real|-virtual)?"
/* One that goes on with a name, such as "Hopper", is not understood. */
#define LIST_OF(item)                                                                              \
    "((?>" item "(?:[ ;,]+" item "(?![\\w.]))*))(?![\\w.]\\w|[;,]\\w| (?-i:[A-Z][a-z]+))"
#define CODES "[\\\\\"'\\[]*(?:(?:sm|compute|lto)_\\d{2,3}[af]?,?)+"

typedef enum {
    EACH_ALONE,
    BY_COMMAND, /* those of one command line are one list */
    ALL_IN_ONE
} grouping;

/* The groups of a match are what occplan_parse_targets reads. */
static const struct {
    const char *source;
    list_extent extent;
    grouping grouping;
    const char *pattern;
} forms[] = {
    {"PyTorch's list", LIST_WHOLE, EACH_ALONE,
     "install\\s+supports\\s+CUDA\\s+capabilities((?:\\s+" NAMED ")+)"},
    {"the list", LIST_WHOLE, EACH_ALONE,
     "\\[(['\"]" NAMED "['\"](?:,\\s*['\"]" NAMED "['\"])*)\\]"},
    {"PyTorch's list", LIST_WITHOUT_PTX, ALL_IN_ONE,
     "\\b(\\d\\d?\\.\\d)\\s+which\\s+supports\\s+hardware\\s+CC"},
    {"cuobjdump's list", LIST_WITHOUT_PTX, ALL_IN_ONE,
     "ELF file +\\d+: \\S*?\\b(sm_\\d{2,3}[af]?)\\.cubin"
     "|Fatbin elf code:\\s+=+\\s+arch = (" NAMED ")"},
    {"cuobjdump's list", LIST_OF_PTX, ALL_IN_ONE,
     "PTX file +\\d+: \\S*?\\bsm_(\\d{2,3}[af]?)\\.ptx"
     "|Fatbin ptx code:\\s+=+\\s+arch = sm_(\\d{2,3}[af]?)"},
    {"nvcc's command line", LIST_WHOLE, BY_COMMAND,
     "\\barch=compute_\\d{2,3}[af]?,[\\\\\"']*code=(" CODES ")"
     "|(?<![\\w-])((?:-arch|--gpu-architecture)[= ]" NAMED "(?: +-(?:code|-gpu-code)[= ]" CODES
     ")?)"},
    {"TORCH_CUDA_ARCH_LIST", LIST_WHOLE, EACH_ALONE,
     "(?:TORCH_CUDA_ARCH_LIST|CUDA Archs)[\"'\\]]* *:?[=:] *[\"']?" LIST_OF(DOTTED_ITEM)},
    {"CMake's list", LIST_WHOLE, EACH_ALONE,
     "(?:CUDA[_ ]ARCHITECTURES(?::STRING)?|CUDAARCHS|-DCOMPUTE_CAPABILITY|Capabilities Selected)"
     "[ =:\"']+" LIST_OF(CMAKE_ITEM)},
    {"the message", LIST_OF_ENDS, EACH_ALONE,
     "Minimum\\s+and\\s+Maximum\\s+cuda\\s+capability[\\sa-z]{1,80}\\((\\d\\d?\\.\\d)\\)\\s*-\\s*"
     "\\((\\d\\d?\\.\\d)\\)"
     "|minimum\\s+(?:required\\s+)?cuda\\s+capability[\\sa-z]{0,60}\\sis\\s+(\\d\\d?\\.\\d)"},
};

static void clear_list(void *list)
{
    g_array_unref(((target_list *)list)->targets);
}

static bool has_target(const GArray *targets, target t)
{
    for (size_t i = 0; i < targets->len; i++) {
        target other = g_array_index(targets, target, i);
        if (other.sm == t.sm && other.suffix == t.suffix && other.ptx == t.ptx)
            return true;
    }
    return false;
}

static void add_match(const GMatchInfo *match, target_list *list, bool only_ptx)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(target));
    for (int group = 1; group < g_match_info_get_match_count(match); group++) {
        g_autofree char *words = g_match_info_fetch(match, group);
        occplan_parse_targets(words, found, NULL);
    }
    for (size_t i = 0; i < found->len && list->targets->len < MOST_TARGETS; i++) {
        target t = g_array_index(found, target, i);
        t.ptx |= only_ptx;
        if (!has_target(list->targets, t))
            g_array_append_val(list->targets, t);
    }
}

static bool are_alike(const target_list *a, const target_list *b)
{
    bool alike = a->extent == b->extent && a->targets->len == b->targets->len;
    for (size_t i = 0; alike && i < a->targets->len; i++)
        alike = has_target(b->targets, g_array_index(a->targets, target, i));
    return alike;
}

/* cuobjdump lists the machine code and the PTX apart. */
static void finish_list(GArray *lists, target_list *list)
{
    if (!list->targets)
        return;
    g_autoptr(GArray) targets = list->targets;
    target_list *last = lists->len ? &g_array_index(lists, target_list, lists->len - 1) : NULL;
    bool is_new = targets->len && lists->len < MOST_LISTS;
    for (size_t i = 0; is_new && i < lists->len; i++)
        is_new = !are_alike(list, &g_array_index(lists, target_list, i));
    if (is_new && list->extent == LIST_OF_PTX && last && g_str_equal(last->source, list->source)) {
        g_array_append_vals(last->targets, targets->data, targets->len);
        last->extent = LIST_WHOLE;
    } else if (is_new) {
        g_array_append_vals(lists, list, 1);
        g_array_ref(targets);
    }
    list->targets = NULL;
}

/* It does where a line ends without a backslash, unless the flags are just listed one a line. */
static bool command_ends(const char *gap, const char *end)
{
    const char *line_end = gap;
    while ((line_end = memchr(line_end, '\n', (size_t)(end - line_end))) && line_end[-1] == '\\')
        line_end++;
    if (!line_end)
        return false;
    const char *next = gap + strspn(gap, " \t\n\\\"'],;");
    return !g_str_has_prefix(next, "-gencode") && !g_str_has_prefix(next, "--generate-code");
}

static void find_form(const char *text, size_t form, GArray *lists)
{
    g_autoptr(GRegex) pattern = g_regex_new(
        forms[form].pattern, G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    target_list list = {forms[form].source, forms[form].extent, NULL};
    int end = 0;
    for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        const char *gap = text + end;
        int start = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        if (forms[form].grouping == EACH_ALONE ||
            (forms[form].grouping == BY_COMMAND && list.targets && command_ends(gap, text + start)))
            finish_list(lists, &list);
        if (!list.targets)
            list.targets = g_array_new(FALSE, FALSE, sizeof(target));
        add_match(match, &list, list.extent == LIST_OF_PTX);
    }
    finish_list(lists, &list);
}

/* A text that is nothing but a list. Bare numbers could be anything. */
static void take_whole_text(const char *text, GArray *lists)
{
    g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(target));
    if ((strchr(text, '_') || strcasestr(text, "+PTX") || strcasestr(text, "-real") ||
         strchr(text, ';')) &&
        occplan_parse_targets(text, targets, NULL) == OCCPLAN_OK)
        finish_list(lists, &(target_list){"the list", LIST_WHOLE, g_steal_pointer(&targets)});
}

GArray *occplan_find_target_lists(const char *text)
{
    GArray *lists = g_array_new(FALSE, FALSE, sizeof(target_list));
    g_array_set_clear_func(lists, clear_list);
    for (size_t form = 0; form < G_N_ELEMENTS(forms); form++)
        find_form(text, form, lists);
    if (!lists->len)
        take_whole_text(text, lists);
    return lists;
}
