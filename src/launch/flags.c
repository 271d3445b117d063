/* A launch as flags. It is apart from the JSON forms, which the calculator does without. */
#include "launch/writing.h"

#include <glib.h>

char *occplan_launch_to_flags(const occplan_launch *launch)
{
    GString *flags = g_string_new(NULL);
    const char *key = NULL;
    char text[48];
    for (size_t i = 0; (key = occplan_launch_key(i)); i++) {
        if (!occplan_launch_get(launch, key, text, sizeof text))
            continue;
        g_string_append_printf(flags, "%s--%s", flags->len ? " " : "", key);
        if (!g_str_equal(text, "true"))
            g_string_append_printf(flags, " %s", text);
    }
    return g_strdelimit(g_string_free(flags, FALSE), "_", '-');
}
