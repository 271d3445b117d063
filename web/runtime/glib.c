#include <glib.h>

enum {
    PAGE = 65536
};

extern char __heap_base[]; /* NOLINT(*-reserved-identifier): the linker's name */
static char *kept_end = __heap_base, *used_end = __heap_base;

void keep_allocations(void)
{
    kept_end = used_end;
}

void drop_allocations(void)
{
    used_end = kept_end;
}

TO_HOST(allocate) void *g_malloc0(size_t size)
{
    char *block = used_end;
    used_end += round_up(size, _Alignof(max_align_t));
    size_t needed = divide_up((size_t)used_end, PAGE);
    size_t present = __builtin_wasm_memory_size(0);
    if (needed > present)
        __builtin_wasm_memory_grow(0, needed - present);
    return memset(block, 0, size); /* which traps if there was no more */
}

/* So that what libc allocates is dropped with the rest. */
void *malloc(size_t size) __attribute__((alias("g_malloc0")));

void *g_memdup2(const void *block, size_t size)
{
    return block && size ? memcpy(g_malloc0(size), block, size) : NULL;
}

static void *with_room(void *block, guint *room, size_t needed)
{
    if (needed <= *room)
        return block;
    void *larger = memcpy(g_malloc0(2 * needed), block, *room);
    *room = 2 * needed;
    return larger;
}

void g_ptr_array_add(GPtrArray *array, void *item)
{
    array->pdata = with_room(array->pdata, &array->room, (array->len + 1) * sizeof item);
    array->pdata[array->len++] = item;
}

GArray *g_array_new(bool terminated, bool cleared, guint item_size)
{
    (void)terminated, (void)cleared;
    return g_memdup2(&(GArray){.item_size = item_size}, sizeof(GArray));
}

void g_array_set_size(GArray *array, guint count)
{
    array->data = with_room(array->data, &array->room, (size_t)count * array->item_size);
    array->len = count;
}

GString *g_string_append_len(GString *string, const char *text, gssize length)
{
    string->str = with_room(string->str, &string->room, string->len + length + 1);
    memcpy(string->str + string->len, text, length);
    string->len += length;
    return string;
}

GString *g_string_append(GString *string, const char *text)
{
    return g_string_append_len(string, text ? text : "", text ? (gssize)strlen(text) : 0);
}

char *g_strdup(const char *text)
{
    return text ? strdup(text) : NULL;
}

char *g_strdup_vprintf(const char *format, va_list arguments)
{
    char *text = NULL;
    return vasprintf(&text, format, arguments) < 0 ? NULL : text;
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

/* All that libc wants of the compiler's runtime, which is one more package, and not everywhere. */
unsigned __int128 __multi3(unsigned __int128 a, unsigned __int128 b) /* NOLINT: its name */
{
    unsigned __int128 product = 0;
    for (; b; a <<= 1, b >>= 1)
        if (b & 1)
            product += a;
    return product;
}
