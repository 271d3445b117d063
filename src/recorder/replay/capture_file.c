#include "recorder/replay/replay.h"

capture *capture_open(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    capture c = {0};
    if (!file || g_mapped_file_get_length(file) < sizeof c.header)
        return NULL;
    memcpy(&c.header, g_mapped_file_get_contents(file), sizeof c.header);
    if (c.header.state == CAPTURE_UNFINISHED)
        return NULL;
    c.path = g_strdup(path);
    c.content = g_mapped_file_get_bytes(file);
    return g_memdup2(&c, sizeof c);
}

void capture_free(capture *c)
{
    g_free(c->path);
    g_bytes_unref(c->content);
    g_free(c);
}
