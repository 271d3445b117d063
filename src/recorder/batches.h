/* Accounting for a program's time while it runs, from the batches of events that it sends. */
#ifndef OCCPLAN_RECORDER_BATCHES_H
#define OCCPLAN_RECORDER_BATCHES_H

#include "readers/time/account.h"

typedef struct batch_reader batch_reader;

batch_reader *occplan_batch_reader_new(const char *folder);
void occplan_batch_reader_free(batch_reader *r);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(batch_reader, occplan_batch_reader_free)

/* Reads for a moment. True if more are waiting. */
bool occplan_read_some_batches(void *reader);

/* Reads the rest. NULL without a true account. It belongs to the reader. */
const time_account *occplan_finish_batches(batch_reader *r);

/* Of the entry at this place in the journal of this name; or NULL. */
const counted_part *occplan_part_of_entry(const batch_reader *r, const char *journal,
                                          uint32_t offset);

#endif
