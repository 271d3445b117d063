/* Strings and integers. */
#include <errno.h>
#include <glib.h>

int errno;

size_t strlen(const char *text)
{
    return (size_t)(strchr(text, '\0') - text);
}

char *strchr(const char *text, int wanted)
{
    while (*text && *text != (char)wanted)
        text++;
    return *text == (char)wanted ? (char *)text : NULL;
}

size_t strspn(const char *text, const char *accepted)
{
    size_t length = 0;
    while (text[length] && strchr(accepted, text[length]))
        length++;
    return length;
}

int strcmp(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return (guchar)*a - (guchar)*b;
}

char *strstr(const char *text, const char *part)
{
    for (size_t same = 0; part[same];)
        if (text[same] == part[same])
            same++;
        else if (text[same])
            text++, same = 0;
        else
            return NULL;
    return (char *)text;
}

char *g_strdup(const char *text)
{
    return text ? g_strndup(text, SIZE_MAX) : NULL;
}

char *g_strndup(const char *text, size_t length)
{
    size_t kept = 0;
    while (kept < length && text[kept])
        kept++;
    return memcpy(g_malloc0(kept + 1), text, kept);
}

void g_strlcpy(char *to, const char *text, size_t size)
{
    const char *cut = g_strndup(text, size - 1);
    memcpy(to, cut, strlen(cut) + 1);
}

char *g_strdup_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return text;
}

char *g_strconcat(const char *first, ...)
{
    GString *joined = g_string_new(NULL);
    va_list rest;
    va_start(rest, first);
    for (const char *text = first; text; text = va_arg(rest, const char *))
        g_string_append(joined, text);
    va_end(rest);
    return joined->str;
}

char *g_strdelimit(char *text, const char *delimiters, char replacement)
{
    for (char *c = text; *c; c++)
        if (strchr(delimiters, *c))
            *c = replacement;
    return text;
}

char *g_ascii_strdown(const char *text, gssize length)
{
    char *lower = g_strndup(text, (size_t)length);
    for (char *c = lower; *c; c++)
        *c = g_ascii_tolower(*c);
    return lower;
}

char **g_strsplit(const char *text, const char *separator, int most)
{
    GPtrArray *pieces = g_ptr_array_new();
    for (const char *rest = *text ? text : NULL; rest;) {
        const char *end = --most ? strstr(rest, separator) : NULL;
        g_ptr_array_add(pieces, g_strndup(rest, end ? (size_t)(end - rest) : SIZE_MAX));
        rest = end ? end + strlen(separator) : NULL;
    }
    g_ptr_array_add(pieces, NULL);
    return (char **)pieces->pdata;
}

guint g_strv_length(char **texts)
{
    guint count = 0;
    while (texts[count])
        count++;
    return count;
}

bool g_strv_contains(const char *const *texts, const char *text)
{
    while (*texts && !g_str_equal(*texts, text))
        texts++;
    return *texts;
}

bool g_str_has_suffix(const char *text, const char *suffix)
{
    return strlen(text) >= strlen(suffix) &&
           g_str_equal(text + strlen(text) - strlen(suffix), suffix);
}

static guint digit_value(char c)
{
    return g_ascii_isdigit(c) ? c - '0' : g_ascii_isalpha(c) ? g_ascii_tolower(c) - 'a' + 10 : 36;
}

/* Its callers have gone past any sign or space. */
uint64_t g_ascii_strtoull(const char *text, char **end, guint base)
{
    if (base == 16 && !g_ascii_strncasecmp(text, "0x", 2) && digit_value(text[2]) < base)
        text += 2;
    uint64_t value = 0;
    for (errno = 0; digit_value(*text) < base; text++)
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit_value(*text), &value))
            errno = ERANGE;
    if (end)
        *end = (char *)text;
    return errno ? UINT64_MAX : value;
}

/* The compiler calls this to see whether a product of 64 bits overflows. */
unsigned __int128 __multi3(unsigned __int128 a, unsigned __int128 b) /* NOLINT: its name */
{
    unsigned __int128 product = 0;
    for (; b; a <<= 1, b >>= 1)
        if (b & 1)
            product += a;
    return product;
}
