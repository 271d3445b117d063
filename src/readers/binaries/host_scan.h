/* Finding the fatbins of a host file as it passes, without holding it. An ELF file says only at its
 * end which sections it has, so whatever looks like a fatbin is read and then set aside. */
#ifndef OCCPLAN_READERS_BINARIES_HOST_SCAN_H
#define OCCPLAN_READERS_BINARIES_HOST_SCAN_H

#include "readers/binaries/binary.h"

typedef struct host_scan host_scan;

/* A Windows program, library or object. */
bool occplan_is_windows_binary(bytes head);

/* Reads to the end of the input. Fatbins in a file whose sections are unknown count as unread. */
occplan_status occplan_scan_host(occplan_kernels *kernels, cursor *input, host_scan **scan,
                                 occplan_error *error);

/* Adds to the list what was set aside from those sections. */
occplan_status occplan_take_scanned(host_scan *scan, fatbin_section section, occplan_error *error);

void occplan_host_scan_free(host_scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(host_scan, occplan_host_scan_free)

#endif
