/* What cuobjdump -res-usage prints. */
#include "readers/logs/log.h"

#include "advice/findings.h"

static int64_t field(const char *line, const char *label)
{
    const char *at = strstr(line, label);
    int64_t value = -1;
    if (at)
        occplan_accept_number(&(const char *){at + strlen(label)}, false, &value);
    return value;
}

/* A demangled name has colons of its own. */
static void read_name(const char *start, GString *name)
{
    const char *end = strstr(start, "REG:");
    g_autofree char *text =
        g_strstrip(end ? g_strndup(start, (size_t)(end - start)) : g_strdup(start));
    g_string_append_len(g_string_truncate(name, 0), text,
                        (gssize)strlen(text) - g_str_has_suffix(text, ":"));
}

static void add_kernel(occplan_kernels *kernels, const char *name, const char *line, uint64_t sm,
                       const char *suffix)
{
    occplan_kernel *kernel = occplan_kernels_add(kernels, "cuobjdump", name);
    occplan_kernel_set_target(kernels, kernel, sm, suffix);
    kernel->regs = field(line, "REG:");
    kernel->stack_bytes = field(line, "STACK:");
    occplan_kernel_set_linked_smem(kernels, kernel, field(line, "SHARED:"));
    if (kernel->static_smem < 0)
        occplan_kernel_note(kernels, kernel,
                            "Its line is cut off, so the static shared memory is unknown.");
    if (strstr(line, "SAMPLER:") && !strstr(line, "CONSTANT[0]"))
        occplan_kernel_note(kernels, kernel,
                            "It has no parameter bank, so it may be a device function.");
}

occplan_status occplan_read_cuobjdump_text(occplan_kernels *kernels, const char *text,
                                           occplan_error *error)
{
    if (!strstr(text, "REG:"))
        return OCCPLAN_OK;
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) rest = g_string_new(NULL);
    uint64_t sm = 0;
    char suffix[2] = "";
    for (const char *at = text; occplan_next_line(&at, line);) {
        const char *arch = strstr(line->str, "arch");
        if (arch && occplan_accept(&arch, "arch ="))
            occplan_accept_target(&arch, &sm, suffix);
        const char *function = strstr(line->str, "Function ");
        if (function)
            read_name(function + strlen("Function "), name);
        if (field(line->str, "REG:") < 0)
            continue;
        const char *after = at;
        if (!strstr(line->str, "SHARED:") && occplan_next_line(&after, rest) &&
            !strstr(rest->str, "REG:"))
            g_string_append(line, rest->str);
        const char *last = strrchr(g_strchomp(line->str), '\t');
        if (!name->len && last && !strchr(last, ':'))
            g_string_assign(name, last + 1);
        if (field(line->str, "REG:") > 0) /* a device function shows none */
            add_kernel(kernels, name->str, line->str, sm, suffix);
        g_string_truncate(name, 0);
        TRY(occplan_kernels_check_limits(kernels, error));
    }
    if (name->len)
        occplan_findings_add(kernels->findings, CODE_INCOMPLETE_INPUT, OCCPLAN_CERTAIN,
                             "%.200s is named, but its REG: line is missing.", name->str);
    return OCCPLAN_OK;
}
