#include "support/error.h"

#include <stdarg.h>
#include <string.h>

void occplan_error_set(occplan_error *error, occplan_status status, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error->status = status;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_strlcpy(error->message, valid, sizeof error->message);
    const char *end = NULL;
    if (!g_utf8_validate(error->message, -1, &end))
        error->message[end - error->message] = '\0';
    /* Messages quote users' input, which must not drive their terminal. */
    for (char *c = error->message; *c; c++)
        if (g_ascii_iscntrl(*c) && *c != '\n')
            *c = ' ';
}

void occplan_error_prefix(occplan_error *error, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *place = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    occplan_error_set(error, error->status, "%s: %s", place, error->message);
}

occplan_status occplan_check_size(uint32_t size, size_t first_size, size_t current_size,
                                  const char *type, occplan_error *error)
{
    if (size < first_size)
        return BAD_INPUT(error, "%s.size is %u; initialise it with its _INIT macro", type, size);
    if (size > current_size)
        return BAD_INPUT(error, "%s.size is %u, but this version of occplan knows %zu bytes", type,
                         size, current_size);
    return OCCPLAN_OK;
}

occplan_status occplan_read_sized(void *current, size_t current_size, size_t first_size,
                                  const void *given, const char *type, occplan_error *error)
{
    if (!given)
        return BAD_INPUT(error, "the %s is NULL", type);
    uint32_t size = 0;
    memcpy(&size, given, sizeof size);
    TRY(occplan_check_size(size, first_size, current_size, type, error));
    memcpy((char *)current + sizeof size, (const char *)given + sizeof size, size - sizeof size);
    return OCCPLAN_OK;
}
