/* What the command hands to the calculator's page. One function packs it and unpacks it, so that
 * the two cannot disagree. The bytes are little-endian, and never outlive the build. */
#ifndef OCCPLAN_CATALOG_CARGO_H
#define OCCPLAN_CATALOG_CARGO_H

#include "catalog/catalog.h"

typedef struct {
    const char *start;        /* the fragment that stands in for an empty one */
    const char *catalog_path; /* for the matching command; NULL without --catalog */
    const occplan_catalog *catalog;
} cargo;

GString *cargo_pack(cargo load);

/* Nothing of the result is ever freed. */
cargo cargo_unpack(const char *bytes);

#endif
