/* C++ names from symbols. The injected library includes this too, so it needs no GLib. */
#ifndef OCCPLAN_SUPPORT_DEMANGLE_H
#define OCCPLAN_SUPPORT_DEMANGLE_H

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* libiberty's own limit of 1024 characters is below CUTLASS's symbols. It works on the stack, and
 * a short symbol can refer back to its parts so often that the name has no end; so both have ours.
 */
enum {
    LONGEST_MANGLED = 8192,
    LONGEST_DEMANGLED = 1 << 18
};

typedef struct {
    char *text;
    size_t length;
    jmp_buf too_long;
} demangling;

static inline void append_demangled(const char *part, size_t length, void *data)
{
    demangling *name = data;
    char *longer = name->length + length <= LONGEST_DEMANGLED
                       ? realloc(name->text, name->length + length + 1)
                       : NULL;
    if (!longer)
        longjmp(name->too_long, 1);
    *(char *)mempcpy(longer + name->length, part, length) = '\0';
    name->text = longer;
    name->length += length;
}

static inline int demangle_into(const char *symbol, demangling *name)
{
    if (setjmp(name->too_long))
        return 0;
    return cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT,
                                      append_demangled, name);
}

/* Numba writes its version and options into tags, as in "add[abi:v1][abi:cw51cXTLSUwv1sCUt9Ww0]".
 */
static inline char *without_numbas_tags(char *name)
{
    char *tags = name ? strstr(name, "[abi:v") : NULL;
    const char *end = NULL;
    while (tags && strncmp(tags, "[abi:", strlen("[abi:")) == 0 && (end = strchr(tags, ']')))
        memmove(tags, end + 1, strlen(end));
    return name;
}

/* NULL for a symbol that is not mangled, or is past a limit. Free it with free(). */
static inline char *demangle(const char *symbol)
{
    demangling name = {0};
    if (strlen(symbol) <= LONGEST_MANGLED && demangle_into(symbol, &name))
        return without_numbas_tags(name.text);
    free(name.text);
    return NULL;
}

#endif
