#include "support/text.h"

#include <string.h>

const char *occplan_marked_encoding(const char *data, size_t length)
{
    if (length >= 2 && memcmp(data, "\xff\xfe", 2) == 0)
        return "UTF-16LE";
    return length >= 2 && memcmp(data, "\xfe\xff", 2) == 0 ? "UTF-16BE" : NULL;
}

char *occplan_decode_text(const char *data, size_t length)
{
    const char *encoding = occplan_marked_encoding(data, length);
    g_autofree char *converted =
        encoding ? g_convert(data, (gssize)length, "UTF-8", encoding, NULL, &length, NULL) : NULL;
    data = encoding ? converted : data;
    if (!data)
        return NULL;
    size_t mark = length >= 3 && memcmp(data, UTF8_MARK, 3) == 0 ? 3 : 0;
    return g_utf8_make_valid(data + mark, (gssize)(length - mark));
}

char *occplan_decode_head(const void *data, size_t length)
{
    char *head = length ? occplan_decode_text(data, MIN(length, 4096)) : NULL;
    return head ? head : g_strdup("");
}

bool occplan_starts_as_json(const void *data, size_t length)
{
    g_autofree char *head = occplan_decode_head(data, length);
    return *g_strchug(head) == '{';
}
