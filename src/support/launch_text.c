#include "support/launch_text.h"

#include <glib.h>

json_t *occplan_launch_to_json(const occplan_launch *launch)
{
    json_t *object = json_object();
    const char *key = NULL;
    char text[48];
    for (size_t i = 0; (key = occplan_launch_key(i)); i++) {
        if (!occplan_launch_get(launch, key, text, sizeof text))
            continue;
        json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
        json_object_set_new(object, key, value ? value : json_string(text));
    }
    return object;
}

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
