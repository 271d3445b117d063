#include "readers/cursor.h"

enum {
    PIECE = 1 << 16
};

void occplan_cursor_clear(cursor *c)
{
    g_clear_pointer(&c->buffer, g_free);
}

/* The buffer grows with what really arrives, since `least` may come from a corrupt header. */
static occplan_status read_piece(cursor *c, size_t least)
{
    size_t held = c->ahead.length;
    if (held && c->ahead.data != c->buffer)
        memmove(c->buffer, c->ahead.data, held);
    c->ahead.data = c->buffer;
    if (c->capacity < held + PIECE) {
        size_t capacity = MIN(2 * held, least) + PIECE;
        uint8_t *larger = g_try_realloc(c->buffer, capacity);
        if (!larger)
            return OUT_OF_MEMORY(&c->failure);
        c->ahead.data = c->buffer = larger;
        c->capacity = capacity;
    }
    size_t got = 0;
    TRY(c->source(c->from, c->buffer + held, PIECE, &got, &c->failure));
    c->ahead.length += got;
    c->ended = got == 0;
    return OCCPLAN_OK;
}

bytes occplan_cursor_peek(cursor *c, size_t least)
{
    uint64_t left = c->end - c->position;
    while (c->ahead.length < MIN(least, left) && !c->ended)
        if (read_piece(c, least) != OCCPLAN_OK)
            c->ended = true;
    return (bytes){c->ahead.data, MIN(c->ahead.length, left)};
}

bool occplan_cursor_skip(cursor *c, uint64_t length)
{
    while (length) {
        size_t step = occplan_cursor_peek(c, 1).length;
        if (!step)
            return false;
        step = MIN(step, length);
        c->ahead = slice(c->ahead, step, c->ahead.length - step);
        c->position += step;
        length -= step;
    }
    return true;
}

occplan_status occplan_cursor_rest(cursor *c, bytes *rest, occplan_error *error)
{
    *rest = occplan_cursor_peek(c, (size_t)CURSOR_MOST_HELD + 1);
    if (c->source && rest->length > CURSOR_MOST_HELD)
        return BAD_INPUT(error, "is past the limit of %d MiB for code in an archive; unpack it",
                         CURSOR_MOST_HELD >> 20);
    return OCCPLAN_OK;
}

occplan_status occplan_cursor_finish(cursor *c, occplan_status status, occplan_error *error)
{
    if (status == OCCPLAN_OK)
        occplan_cursor_skip(c, UINT64_MAX);
    if (c->failure.status != OCCPLAN_OK)
        return FAIL(error, c->failure.status, "%s", c->failure.message);
    return status;
}
