/* Reading a journal. The program shares its memory, and may have written over it. */
#ifndef OCCPLAN_RECORDER_JOURNAL_FILE_H
#define OCCPLAN_RECORDER_JOURNAL_FILE_H

#include "readers/bytes.h"
#include "recorder/journal.h"

/* Each is NULL if there is none. */

static inline const entry_head *head_at(bytes journal, uint32_t offset, entry_kind kind)
{
    if (!offset || offset % 8 || !holds(journal, offset, sizeof(entry_head)))
        return NULL;
    const entry_head *head = (const entry_head *)(journal.data + offset);
    return head->kind == kind && head->size >= sizeof *head && holds(journal, offset, head->size)
               ? head
               : NULL;
}

static inline const char *text_at(bytes journal, uint32_t offset)
{
    const entry_head *head = head_at(journal, offset, ENTRY_TEXT);
    return head && memchr(head + 1, 0, head->size - sizeof *head) ? (const char *)(head + 1) : NULL;
}

static inline const journal_entry *timed_entry_at(bytes journal, uint32_t offset)
{
    const entry_head *head = head_at(journal, offset, ENTRY_TIMED);
    return head && head->size == sizeof(journal_entry) ? (const journal_entry *)head : NULL;
}

static inline const journal_device *device_at(bytes journal, int64_t ordinal)
{
    const journal_header *top = (const journal_header *)journal.data;
    return journal.length >= sizeof *top && ordinal >= 0 && ordinal < JOURNAL_MOST_DEVICES &&
                   top->devices[ordinal].sms > 0
               ? &top->devices[ordinal]
               : NULL;
}

#endif
