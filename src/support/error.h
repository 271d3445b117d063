#ifndef OCCPLAN_SUPPORT_ERROR_H
#define OCCPLAN_SUPPORT_ERROR_H

#include <glib.h>
#include <occplan/status.h>

void occplan_error_set(occplan_error *error, occplan_status status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Puts "PLACE: " before the message that is there. */
void occplan_error_prefix(occplan_error *error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Macros, so that static analysis sees the status that comes back. */
#define FAIL(error, status, ...) (occplan_error_set(error, status, __VA_ARGS__), (status))
#define BAD_INPUT(error, ...) FAIL(error, OCCPLAN_BAD_INPUT, __VA_ARGS__)

#define OUT_OF_MEMORY(error) FAIL(error, OCCPLAN_IO_ERROR, "out of memory")

#define TRY(call)                                                                                  \
    do {                                                                                           \
        occplan_status try_status = (call);                                                        \
        if (try_status != OCCPLAN_OK)                                                              \
            return try_status;                                                                     \
    } while (0)

/* TRY that names the place in the message. */
#define TRY_AT(call, error, ...)                                                                   \
    do {                                                                                           \
        occplan_status try_status = (call);                                                        \
        if (try_status != OCCPLAN_OK) {                                                            \
            occplan_error_prefix(error, __VA_ARGS__);                                              \
            return try_status;                                                                     \
        }                                                                                          \
    } while (0)

/* Refuses the `size` of a caller's struct unless some release up to this one had it. */
occplan_status occplan_check_size(uint32_t size, size_t first_size, size_t current_size,
                                  const char *type, occplan_error *error);

/* Copies a caller's size-prefixed struct over `current`, which holds the defaults. An older,
 * shorter struct keeps the defaults; a newer, longer one is refused rather than half understood. */
occplan_status occplan_read_sized(void *current, size_t current_size, size_t first_size,
                                  const void *given, const char *type, occplan_error *error);

/* The size of a struct in the release whose last member was `member`. */
#define SIZE_THROUGH(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

#endif
