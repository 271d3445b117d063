/* See host.h. A function that is missing here is an error of the build. */
#ifndef OCCPLAN_RUNTIME_GLIB_H
#define OCCPLAN_RUNTIME_GLIB_H

#include "model/arithmetic.h"

#include <ctype.h>
#include <host.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void *gpointer, *GOnce;
typedef const void *gconstpointer;
typedef unsigned char guchar;
typedef unsigned guint;
typedef ptrdiff_t gssize;
typedef char **GStrv;
typedef void (*GDestroyNotify)(gpointer);

#define FALSE false
#define TRUE true
#define G_N_ELEMENTS(array) (sizeof(array) / sizeof((array)[0]))
#define G_GNUC_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define G_ONCE_INIT NULL
#define g_once(once, make, data) (*(once) ? *(once) : (*(once) = make(data)))

/* Memory comes as zeros, and is never freed by itself. */
void *g_malloc0(size_t size);
void *g_memdup2(const void *block, size_t size);
#define g_malloc g_malloc0
#define g_new0(type, count) ((type *)g_malloc0(sizeof(type) * (count)))
#define g_new g_new0
static inline void g_free(void *block)
{
    (void)block;
}
#define g_autofree
#define g_auto(type) type
#define g_autoptr(type) type *
#define g_steal_pointer(place) (*(place))
#define G_DEFINE_AUTOPTR_CLEANUP_FUNC(type, release)

typedef struct {
    void **pdata;
    guint len, room;
} GPtrArray;
void g_ptr_array_add(GPtrArray *array, void *item);
#define g_ptr_array_sort(array, compare)                                                           \
    qsort((array)->pdata, (array)->len, sizeof(void *), compare)
#define g_ptr_array_new() g_new0(GPtrArray, 1)
#define g_ptr_array_new_with_free_func(release) ((void)(release), g_ptr_array_new())
#define g_ptr_array_unref g_free

typedef struct {
    char *data;
    guint len, room, item_size;
} GArray;
GArray *g_array_new(bool terminated, bool cleared, guint item_size);
void g_array_set_size(GArray *array, guint count);
#define g_array_index(array, type, index) (((type *)(array)->data)[index])
#define g_array_append_val(array, item)                                                            \
    (g_array_set_size(array, (array)->len + 1),                                                    \
     g_array_index(array, __typeof__(item), (array)->len - 1) = (item))
#define g_array_unref g_free

typedef struct {
    char *str;
    guint len, room;
} GString;
GString *g_string_append_len(GString *string, const char *text, gssize length);
GString *g_string_append(GString *string, const char *text);
#define g_string_new(text) g_string_append(g_new0(GString, 1), text)
#define g_string_append_c(string, c) g_string_append(string, (char[]){c, '\0'})
#define g_string_append_printf(string, ...) g_string_append(string, g_strdup_printf(__VA_ARGS__))
#define g_string_append_vprintf(string, ...) g_string_append(string, g_strdup_vprintf(__VA_ARGS__))
#define g_string_printf(string, ...) (*(string) = *g_string_new(g_strdup_printf(__VA_ARGS__)))
#define g_string_free(string, with_text) ((string)->str)

#define G_CSET_DIGITS "0123456789"
#define G_CSET_a_2_z "abcdefghijklmnopqrstuvwxyz"
#define G_CSET_A_2_Z "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define g_ascii_isdigit(c) isdigit((guchar)(c))
#define g_ascii_isalpha(c) isalpha((guchar)(c))
#define g_ascii_isalnum(c) isalnum((guchar)(c))
#define g_ascii_iscntrl(c) iscntrl((guchar)(c))
#define g_ascii_tolower(c) ((char)tolower((guchar)(c)))
#define g_ascii_toupper(c) ((char)toupper((guchar)(c)))
#define g_ascii_strcasecmp strcasecmp
#define g_ascii_strncasecmp strncasecmp
#define g_ascii_strtod strtod
#define g_ascii_strtoull strtoull
#define g_snprintf snprintf
#define g_strlcpy strlcpy
#define g_strndup strndup
#define g_str_equal(a, b) (strcmp(a, b) == 0)
#define g_str_has_prefix(text, prefix) (strncmp(text, prefix, strlen(prefix)) == 0)

char *g_strdup(const char *text);
char *g_strdup_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);
char *g_strdup_vprintf(const char *format, va_list arguments);
char *g_strconcat(const char *first, ...);
char *g_strdelimit(char *text, const char *delimiters, char replacement);
char *g_ascii_strdown(const char *text, gssize length);
char *g_strjoinv(const char *separator, char **texts);
char **g_strsplit(const char *text, const char *separator, int most);
guint g_strv_length(char **texts);
bool g_strv_contains(const char *const *texts, const char *text);
bool g_str_has_suffix(const char *text, const char *suffix);

/* The host replaces what is not UTF-8 when it reads a text. */
#define g_utf8_validate(text, length, end) ((void)(end), true)
#define g_utf8_make_valid(text, length) g_strdup(text)

FROM_HOST(trim) char *g_strstrip(char *text);
FROM_HOST(escape) char *g_markup_escape_text(const char *text, gssize length);

/* A group of the first match; NULL when there is no match. */
FROM_HOST(match) char *host_match(const char *pattern, bool caseless, const char *text, int group);

typedef struct {
    const char *pattern;
    bool caseless;
    const char *text;
} GRegex, GMatchInfo;
enum {
    G_REGEX_RAW = 0,
    G_REGEX_CASELESS = 1
};
#define g_regex_new(pattern, flags, match_flags, error) (&(GRegex){pattern, flags, NULL})
#define g_match_info_fetch(info, group)                                                            \
    host_match((info)->pattern, (info)->caseless, (info)->text, group)
#define g_regex_match(regex, subject, flags, info)                                                 \
    ((regex)->text = (subject), *(info) = (regex), g_match_info_fetch(regex, 0))
#define g_regex_match_simple(pattern, text, flags, match_flags) host_match(pattern, flags, text, 0)

#endif
