/* Allocation, and the containers that grow. */
#include <glib.h>

enum {
    PAGE = 65536
};

extern char __heap_base[]; /* NOLINT(bugprone-reserved-identifier): the linker's name */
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
    return __builtin_memset(block, 0, size); /* which traps if there was no more */
}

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
    return g_string_append_len(string, text, text ? (gssize)strlen(text) : 0);
}
