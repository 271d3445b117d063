/* A place in an input that is read once, from front to back. The input is in memory, or arrives in
 * pieces, of which only those not yet passed are held. */
#ifndef OCCPLAN_READERS_CURSOR_H
#define OCCPLAN_READERS_CURSOR_H

#include "readers/bytes.h"
#include "support/error.h"

/* Gives the next bytes; none at the end. */
typedef occplan_status cursor_source(void *from, void *buffer, size_t size, size_t *got,
                                     occplan_error *error);

typedef struct {
    uint64_t position;
    uint64_t end;          /* nothing past it is shown; a reader may lower it for a while */
    cursor_source *source; /* NULL when all is in memory */
    void *from;
    bytes ahead;
    uint8_t *buffer;
    size_t capacity;
    bool ended;
    occplan_error failure; /* of the source, which then seems to end */
} cursor;

static inline cursor cursor_in(bytes input)
{
    return (cursor){.end = UINT64_MAX, .ahead = input, .ended = true};
}

static inline cursor cursor_on(cursor_source *source, void *from)
{
    return (cursor){.end = UINT64_MAX, .source = source, .from = from};
}

void occplan_cursor_clear(cursor *c);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cursor, occplan_cursor_clear)

/* At least `least` bytes, unless the input ends first. They last until the next peek or skip. */
bytes occplan_cursor_peek(cursor *c, size_t least);

/* False if the input ends first. */
bool occplan_cursor_skip(cursor *c, uint64_t length);

/* All that is left, which is refused if it would have to be held past a limit. */
occplan_status occplan_cursor_rest(cursor *c, bytes *rest, occplan_error *error);

/* Reads to the end, where a checksum is compared. `status` is that of whoever has read so far;
 * a failure of the source comes first, as it would be the cause. */
occplan_status occplan_cursor_finish(cursor *c, occplan_status status, occplan_error *error);

enum {
    CURSOR_MOST_HELD = 1 << 30
};

#endif
