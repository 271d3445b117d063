#include "device/probe_source.h"

#include <glib.h>
#include <inttypes.h>

extern const unsigned char occplan_probe_ptx[];

/* More values than any thread has registers for, so the compiler uses all that it may. */
enum {
    LIVE_VALUES = 264,
    LEAST_EXACT_REGS = 24
};

static char *ballast(const occplan_launch *launch)
{
    GString *code = g_string_new(NULL);
    /* Only the highest id counts. */
    if (launch->barriers)
        g_string_append_printf(code, "    bar.sync %u;\n", launch->barriers - 1);
    if (launch->static_smem)
        g_string_append(code, "    mov.u32 %r5, fixed;\n    add.u32 %r5, %r5, %r4;\n"
                              "    st.volatile.shared.u8 [%r5], %r4;\n");
    int live =
        launch->regs < LEAST_EXACT_REGS ? 0 : MIN(LIVE_VALUES, (int)MIN(launch->regs, 255) + 16);
    for (int i = 0; i < live; i++)
        g_string_append_printf(code, "    ld.volatile.global.u32 %%live%d, [%%never+%d];\n", i,
                               128 * i);
    for (int i = 0; i < live; i++)
        g_string_append_printf(code, "    st.volatile.global.u32 [%%never+%d], %%live%d;\n",
                               128 * i, i);
    return g_string_free(code, FALSE);
}

static void fill_in(GString *source, const char *name, char *text)
{
    g_string_replace(source, name, text, 1);
    g_free(text);
}

char *occplan_probe_source(const occplan_arch *arch, const occplan_launch *launch)
{
    GString *source = g_string_new((const char *)occplan_probe_ptx);
    fill_in(
        source, "@TARGET@",
        g_strdup(arch->major >= 9 ? ".version 7.8\n.target sm_90" : ".version 6.0\n.target sm_50"));
    GString *limits = g_string_new(NULL);
    if (launch->regs >= LEAST_EXACT_REGS)
        g_string_append_printf(limits, ".maxnreg %u\n", launch->regs);
    if (launch->launch_bounds)
        g_string_append_printf(limits, ".maxntid %u\n", launch->launch_bounds);
    fill_in(source, "@LIMITS@", g_string_free(limits, FALSE));
    fill_in(source, "@STATIC_MEMORY@",
            launch->static_smem ? g_strdup_printf(".shared .b8 fixed[%" PRIu64 "];",
                                                  MIN(launch->static_smem, INT32_MAX))
                                : g_strdup(""));
    fill_in(source, "@BALLAST@", ballast(launch));
    return g_string_free(source, FALSE);
}
