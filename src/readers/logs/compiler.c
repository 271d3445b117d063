/* What ptxas -v and nvlink -v print, and their errors about resources. */
#include "readers/logs/log.h"

#include "readers/logs/functions.h"
#include "readers/logs/messages.h"

enum {
    MOST_GAP_FINDINGS = 10,
    MOST_COUNTS_SHOWN = 8,
    LONGEST_WARNING = 300
};

/* A kernel that is named, and waits for its figures. */
typedef struct {
    const char *name; /* empty when there is none */
    uint64_t sm;
    char suffix[2];
    bool linked;
    size_t first_usage; /* the first that may be its own */
} log_entry;

/* Usages that came while several entries waited, so that any may belong to any of them. */
typedef struct {
    size_t first, end;
} tangle;

typedef struct {
    occplan_kernels *kernels;
    log_entry entry;
    const char *described; /* the function whose stack line comes next */
    int64_t stack, spills;
    GHashTable *earlier; /* kernels by symbol and target */
    GArray *waiting;     /* entries that another followed before their figures came */
    GArray *tangles;
    GArray *usages, *functions, *warnings;
    size_t run;       /* counts the runs of ptxas */
    bool in_function; /* the last figures are those of the last of `functions` */
} log_reader;

/* In quotes, where it may be wrapped, or else up to the end of the line. */
static bool accept_name(log_reader *r, const char **at, const char **kept)
{
    const char *c = *at;
    bool quoted = occplan_accept(&c, "'") || occplan_accept(&c, "\"");
    g_autoptr(GString) name = g_string_new(NULL);
    c += strspn(c, " \t\n");
    for (size_t seen = 0; *c && seen < READER_LONGEST_NAME; seen++, c++) {
        if (quoted ? *c == '\'' || *c == '"' : *c == '\n' || strncmp(c, " for ", 5) == 0)
            break;
        /* A name that was cut off has no closing quote. */
        if (*c == '\n' && (occplan_accept(&(const char *){c}, "ptxas") ||
                           occplan_accept(&(const char *){c}, "nvlink")))
            break;
        if (*c == '\n')
            c += strspn(c + 1, " \t");
        else
            g_string_append_c(name, *c);
    }
    *kept = occplan_kernels_keep(r->kernels, g_strchomp(name->str));
    *at = c + (quoted && (*c == '\'' || *c == '"'));
    return quoted;
}

static void close_entry(log_reader *r, bool read)
{
    r->entry.first_usage = r->usages->len;
    if (!read && *r->entry.name)
        g_array_append_val(r->waiting, r->entry);
    r->entry = (log_entry){.name = ""};
    r->described = "";
    r->stack = r->spills = -1;
    r->in_function = false;
}

static log_usage *usage_at(const log_reader *r, size_t index)
{
    return &g_array_index(r->usages, log_usage, index);
}

static void read_entry(log_reader *r, const char **at)
{
    close_entry(r, false);
    accept_name(r, at, &r->entry.name);
    if (!occplan_accept(at, "for"))
        return;
    *at += strspn(*at, " \n'\"");
    occplan_accept_target(at, &r->entry.sm, r->entry.suffix);
}

static void read_properties(log_reader *r, const char **at)
{
    /* Only nvlink puts this name in quotes, and it has no line before. */
    const char *name = NULL;
    if (accept_name(r, at, &name) && occplan_accept(at, ":")) {
        close_entry(r, false);
        r->entry = (log_entry){.name = name, .linked = true};
    }
    r->described = name;
}

static int64_t read_spills(const char **at)
{
    int64_t spills = 0;
    return occplan_accept(at, ",") && occplan_accept_number(at, true, &spills) &&
                   occplan_accept(at, "bytes spill stores")
               ? spills
               : -1;
}

static void read_stack(log_reader *r, const char **at, int64_t stack)
{
    int64_t spills = read_spills(at);
    size_t count = r->usages->len;
    /* A wrapped name is only begun. Another name is a device function's. Without an entry it may be
     * either, until a 'Used' line follows. */
    bool own = *r->entry.name && r->stack < 0 && g_str_has_prefix(r->entry.name, r->described);
    if (own || !*r->entry.name) {
        r->stack = stack;
        r->spills = spills;
    }
    if (!(r->in_function = !own && *r->described))
        return;
    log_function f = {r->described, stack, spills, .usage = count};
    if (!*r->entry.name)
        f.usage = count && usage_at(r, count - 1)->run == r->run ? count - 1 : SIZE_MAX;
    g_array_append_val(r->functions, f);
}

static void read_time(log_reader *r)
{
    if (r->in_function)
        g_array_index(r->functions, log_function, r->functions->len - 1).timed = true;
    else if (r->usages->len)
        usage_at(r, r->usages->len - 1)->timed = true;
}

static void read_warning(log_reader *r, const char **at, warning_kind kind)
{
    log_warning w = {.kind = kind};
    if (accept_name(r, at, &w.name) &&
        (kind == WARNS_OF_SPILLS ? (w.spills = read_spills(at)) >= 0
                                 : occplan_accept(at, "cannot be statically")))
        g_array_append_val(r->warnings, w);
}

/* The reason may end with "in the function 'NAME'" or "for the function 'NAME'". */
static void read_slowness(log_reader *r, const char *at)
{
    log_warning w = {WARNS_OF_SLOWNESS, .name = ""};
    g_autofree char *words = g_strndup(at, LONGEST_WARNING);
    words[strcspn(words, "\n")] = '\0';
    char *end = strstr(words, " the function '");
    if (end) {
        accept_name(r, &(const char *){at + (end - words) + strlen(" the function ")}, &w.name);
        *end = '\0';
        end = strrchr(words, ' ');
    } else if (g_str_has_suffix(g_strchomp(words), ".")) {
        end = strrchr(words, '.');
    }
    if (end)
        *end = '\0';
    w.words = occplan_kernels_keep(r->kernels, g_strstrip(words));
    g_array_append_val(r->warnings, w);
}

/* N or N+N, and what it counts. */
static bool read_field(const char **at, occplan_kernel *figures)
{
    int64_t value = 0;
    int64_t more = 0;
    occplan_accept(at, "used");
    if (!occplan_accept_number(at, true, &value) ||
        (occplan_accept(at, "+") && !occplan_accept_number(at, true, &more)))
        return false;
    value = MIN(value, INT64_MAX / 2) + MIN(more, INT64_MAX / 2);
    if (occplan_accept(at, "barriers"))
        figures->barriers = value;
    else if (occplan_accept(at, "bytes smem"))
        figures->static_smem = value;
    else if (occplan_accept(at, "bytes cumulative stack size") || occplan_accept(at, "stack"))
        figures->stack_bytes = value;
    else if (occplan_accept(at, "bytes cmem["))
        return occplan_accept_number(at, true, &more) && occplan_accept(at, "]");
    else
        return occplan_accept(at, "bytes lmem") || occplan_accept(at, "bytes gmem") ||
               occplan_accept(at, "textures") || occplan_accept(at, "surfaces") ||
               occplan_accept(at, "samplers");
    return true;
}

/* The linker's figures replace the compiler's, and the compiler's replace those of its error. */
static occplan_kernel *kernel_for(log_reader *r, int64_t static_smem)
{
    const log_entry *e = &r->entry;
    const char *symbol = *e->name ? e->name : r->described;
    g_autofree char *any_target = g_strdup_printf("0 %s", symbol);
    g_autofree char *key =
        g_strdup_printf("%" PRIu64 "%s %s", e->sm, e->sm ? e->suffix : "", symbol);
    occplan_kernel *kernel = g_hash_table_lookup(r->earlier, e->linked ? key : any_target);
    if (!kernel || strcmp(kernel->format, e->linked ? "ptxas" : "error") != 0 ||
        (!e->linked && kernel->static_smem != static_smem))
        kernel = occplan_kernels_add(r->kernels, "", symbol);
    else if (!e->linked)
        occplan_kernel_fails(kernel, CODE_SHARED_MEMORY);
    kernel->format = e->linked ? "nvlink" : "ptxas";
    g_hash_table_insert(r->earlier, g_steal_pointer(&key), kernel);
    g_hash_table_insert(r->earlier, g_steal_pointer(&any_target), kernel);
    return kernel;
}

/* Figures without an entry, while one still waits, show that compilers wrote at the same time. */
static void resume_entry(log_reader *r)
{
    r->entry = g_array_index(r->waiting, log_entry, r->waiting->len - 1);
    g_array_set_size(r->waiting, r->waiting->len - 1);
    tangle joined = {r->entry.first_usage, r->usages->len + 1};
    for (; r->tangles->len; g_array_set_size(r->tangles, r->tangles->len - 1)) {
        tangle last = g_array_index(r->tangles, tangle, r->tangles->len - 1);
        if (last.end <= joined.first)
            break;
        joined.first = MIN(joined.first, last.first);
    }
    g_array_append_val(r->tangles, joined);
}

static void forget_figures(log_reader *r, tangle t)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    for (size_t i = t.first; i < MIN(t.end, t.first + MOST_COUNTS_SHOWN); i++)
        g_string_append_printf(counts, "%s%" PRId64, i > t.first ? ", " : "",
                               usage_at(r, i)->kernel->regs);
    for (size_t i = t.first; i < t.end; i++) {
        occplan_kernel *kernel = usage_at(r, i)->kernel;
        kernel->regs = kernel->static_smem = kernel->barriers = -1;
        kernel->stack_bytes = kernel->spill_bytes = -1;
        build_of(kernel)->lacks_figures = true;
        occplan_kernel_note(r->kernels, kernel,
                            "The lines of %zu kernels are interleaved, as by a parallel build, so "
                            "their figures cannot be told apart (registers: %s%s). Build with -j1 "
                            "or make -O, or give the binary.",
                            t.end - t.first, counts->str,
                            t.end - t.first > MOST_COUNTS_SHOWN ? " and others" : "");
    }
}

static void report_gaps(log_reader *r)
{
    for (size_t i = 0; i < MIN(r->waiting->len, MOST_GAP_FINDINGS); i++)
        occplan_findings_add(r->kernels->findings, CODE_INCOMPLETE_INPUT, OCCPLAN_CERTAIN,
                             "%.200s is named, but its 'Used N registers' line is missing.",
                             g_array_index(r->waiting, log_entry, i).name);
    for (size_t i = 0; i < r->tangles->len; i++)
        forget_figures(r, g_array_index(r->tangles, tangle, i));
}

static void read_usage(log_reader *r, const char **at, int64_t regs)
{
    occplan_kernel figures = {.static_smem = -1, .barriers = -1, .stack_bytes = -1};
    bool whole = true;
    while (whole && occplan_accept(at, ","))
        whole = read_field(at, &figures);
    const char *next = *at + strspn(*at, " ");
    whole = whole && strncmp(next, "..", 2) != 0 && strncmp(next, "\u2026", 3) != 0;
    if (!*r->entry.name && r->in_function)
        g_array_set_size(r->functions, r->functions->len - 1);
    if (!*r->entry.name && r->waiting->len)
        resume_entry(r);
    if (occplan_accept(at, "(target:"))
        occplan_accept_target(at, &r->entry.sm, r->entry.suffix);
    occplan_kernel *kernel = kernel_for(r, figures.static_smem);
    log_usage usage = {kernel, r->stack, figures.stack_bytes >= 0, .run = r->run};
    g_array_append_val(r->usages, usage);
    kernel->regs = regs;
    kernel->static_smem = whole ? MAX(figures.static_smem, 0) : figures.static_smem;
    kernel->barriers = MAX(kernel->barriers, figures.barriers);
    kernel->stack_bytes = MAX(figures.stack_bytes, r->stack);
    kernel->spill_bytes = MAX(kernel->spill_bytes, r->spills);
    occplan_kernel_set_target(r->kernels, kernel, r->entry.sm, r->entry.suffix);
    if (r->entry.linked)
        occplan_kernel_set_linked_smem(r->kernels, kernel, kernel->static_smem);
    if (kernel->static_smem < 0)
        occplan_kernel_note(r->kernels, kernel,
                            "Its line is cut off, so the static shared memory is unknown.");
    close_entry(r, true);
}

static void read_failure(log_reader *r, const char **at)
{
    const char *name = NULL;
    const char *callee = NULL;
    int64_t asked = 0;
    int64_t system = 0;
    int64_t most = 0;
    if (!occplan_accept(&(const char *){*at}, "'") || !accept_name(r, at, &name))
        return;
    if (occplan_accept(at, "uses too much shared data (") &&
        occplan_accept_number(at, true, &asked) && occplan_accept(at, "bytes")) {
        if (occplan_accept(at, "+") && occplan_accept_number(at, true, &system))
            occplan_accept(at, "bytes system");
        occplan_kernel *kernel = occplan_kernels_add(r->kernels, "error", name);
        kernel->static_smem = MIN(asked, INT64_MAX / 2) + MIN(system, INT64_MAX / 2);
        g_hash_table_insert(r->earlier, g_strdup_printf("0 %s", name), kernel);
        if (occplan_accept(at, ",") && occplan_accept_number(at, true, &most))
            occplan_kernel_note(
                r->kernels, kernel,
                "Its %" PRId64 " B of static shared memory are %" PRId64
                " B over the compiler's limit of %" PRId64
                " B. Dynamic shared memory can be larger, with the opt-in. So can static shared "
                "memory, when CUDA 13 builds for an `a` target such as sm_90a.",
                kernel->static_smem, kernel->static_smem - most, most);
        occplan_note_smem_holders(r->kernels, kernel, kernel->static_smem);
    } else if (occplan_accept(at, "with max regcount of") &&
               occplan_accept_number(at, true, &most) && occplan_accept(at, "calls function") &&
               accept_name(r, at, &callee) && occplan_accept(at, "with regcount of") &&
               occplan_accept_number(at, false, &asked)) {
        occplan_kernel *kernel = occplan_kernels_add(r->kernels, "error", name);
        g_autofree char *function = occplan_demangle(callee);
        kernel->regs = asked;
        occplan_kernel_fails(kernel, CODE_REGISTERS);
        occplan_kernel_note(
            r->kernels, kernel,
            "It is limited to %" PRId64 " registers, but calls %.200s, which has %" PRId64
            ". Relax its launch bounds, or compile that function with -maxrregcount=%" PRId64 ".",
            most, function, asked, most);
    }
}

const char *const occplan_compiler_cues[] = {"ptxas info",
                                             "nvlink info",
                                             "entry function",
                                             "Function properties for",
                                             "bytes stack frame",
                                             "registers,",
                                             "bytes spill",
                                             "Potential Performance Loss",
                                             "REG:",
                                             "arch = sm",
                                             NULL};

/* Reads what starts here, if anything does. */
static void read_at(log_reader *r, const char **at)
{
    const char *c = *at;
    int64_t number = 0;
    if (occplan_accept(&c, "Compiling entry function"))
        read_entry(r, &c);
    else if (occplan_accept(&c, "Function properties for"))
        read_properties(r, &c);
    else if (occplan_accept(&c, "Entry function"))
        read_failure(r, &c);
    else if (occplan_accept(&c, "Compile time ="))
        read_time(r);
    else if (occplan_accept(&c, "Registers are spilled to local memory in function"))
        read_warning(r, &c, WARNS_OF_SPILLS);
    else if (occplan_accept(&c, "Stack size for entry function"))
        read_warning(r, &c, WARNS_OF_RECURSION);
    else if (occplan_accept(&c, "Potential Performance Loss:"))
        read_slowness(r, c);
    else if (occplan_accept(&c, "bytes gmem"))
        r->run++;
    else if (occplan_accept(&c, "used") && occplan_accept_number(&c, true, &number) &&
             occplan_accept(&c, "registers"))
        read_usage(r, &c, number);
    else if (c == *at && occplan_accept_number(&c, false, &number) &&
             occplan_accept(&c, "bytes stack frame"))
        read_stack(r, &c, number);
    *at = c;
}

occplan_status occplan_read_compiler_text(occplan_kernels *kernels, const char *text,
                                          occplan_error *error)
{
    g_autoptr(GHashTable) earlier = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(log_entry));
    g_autoptr(GArray) tangles = g_array_new(FALSE, FALSE, sizeof(tangle));
    g_autoptr(GArray) usages = g_array_new(FALSE, FALSE, sizeof(log_usage));
    g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(log_function));
    g_autoptr(GArray) warnings = g_array_new(FALSE, FALSE, sizeof(log_warning));
    log_reader r = {
        kernels,          .entry.name = "",       .described = "",     .stack = -1,
        .spills = -1,     .earlier = earlier,     .waiting = waiting,  .tangles = tangles,
        .usages = usages, .functions = functions, .warnings = warnings};
    for (const char *at = text; *at;) {
        const char *start = at;
        if (g_ascii_isalnum(*at) && (at == text || !g_ascii_isalnum(at[-1]))) {
            read_at(&r, &at);
            TRY(occplan_kernels_check_limits(kernels, error));
        }
        at += at == start;
    }
    close_entry(&r, false);
    report_gaps(&r);
    occplan_apply_warnings(kernels, usages, functions, warnings);
    occplan_charge_callers(kernels, usages, functions);
    return occplan_kernels_check_limits(kernels, error);
}
