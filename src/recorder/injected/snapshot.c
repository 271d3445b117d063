/* Writing one capture: the launch, and all memory that its arguments and variables lead to. */
#include "recorder/injected/capturing.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    MOST_ARGUMENT_BYTES = 32 << 10
};

/* The search for the memory that a launch can reach. */
typedef struct {
    snapshot *snapshot;
    holding *held;
    bool *reached;
    size_t count;
    capture_state state;
} walk;

static uint64_t bytes_kept;

/* The program may need the disk too, so captures leave as much free as they take. A write past the
 * limit on files would kill it. */
static bool has_room(snapshot *s, uint64_t size)
{
    struct statvfs disk;
    s->header.needed = s->size + size;
    return fstatvfs(s->file, &disk) == 0 && may_write(s->size + size) &&
           bytes_kept + s->size + 2 * size <= (uint64_t)disk.f_bavail * disk.f_frsize;
}

static bool write_at(const snapshot *s, const void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(s->file, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (written <= 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

/* Zeros follow each part, which end a text. */
static bool reserve(snapshot *s, uint64_t size, capture_part *part)
{
    uint64_t padded = (size | 15) + 1;
    if (!has_room(s, padded))
        return false;
    *part = (capture_part){s->size, size};
    s->size += padded;
    return ftruncate(s->file, (off_t)s->size) == 0;
}

static bool append(snapshot *s, const void *bytes, size_t size, capture_part *part)
{
    return reserve(s, size, part) && write_at(s, bytes, size, part->offset);
}

bool snapshot_open(snapshot *s, const live_launch *launch, const char *symbol)
{
    *s = (snapshot){run_file(CAPTURE_PREFIX "XXXXXX"), -1,
                    .header = {.request = launch->entry.request, .facts = launch->entry.facts}};
    s->file = s->path ? mkostemp(s->path, O_CLOEXEC) : -1;
    if (s->file >= 0 && reserve(s, sizeof s->header, &(capture_part){0}) &&
        append(s, symbol, strlen(symbol), &s->header.symbol))
        return true;
    if (s->file >= 0) {
        close(s->file);
        unlink(s->path);
    }
    free(s->path);
    return false;
}

static void add_region(void *data, holding place, const char *name)
{
    walk *w = data;
    snapshot *s = w->snapshot;
    capture_region region = {place.address, .kind = place.kind};
    if (w->state != CAPTURE_WHOLE)
        return;
    capture_region *longer = realloc(s->regions, (s->region_count + 1) * sizeof region);
    s->regions = longer ? longer : s->regions;
    if (place.kind == MEMORY_MANAGED)
        w->state = CAPTURE_MANAGED;
    else if (longer && (!name || append(s, name, strlen(name), &region.name)) &&
             reserve(s, place.size, &region.content))
        s->regions[s->region_count++] = region;
    else
        w->state = CAPTURE_NO_ROOM;
}

/* An address just past an allocation counts for it too. */
static void reach(walk *w, uint64_t address)
{
    size_t past = 0;
    for (size_t end = w->count; past < end;) {
        size_t middle = (past + end) / 2;
        if (w->held[middle].address <= address)
            past = middle + 1;
        else
            end = middle;
    }
    for (; past-- > 0 && address <= w->held[past].address + w->held[past].size;)
        if (!w->reached[past]) {
            w->reached[past] = true;
            add_region(w, w->held[past], NULL);
        }
}

/* Any word may be a pointer. False when all are zero. */
static bool follow_pointers(walk *w, const char *bytes, size_t size, size_t step)
{
    uint64_t lowest = w->held[0].address;
    uint64_t span =
        w->count ? w->held[w->count - 1].address + w->held[w->count - 1].size - lowest : 0;
    uint64_t any = size % sizeof any;
    for (size_t at = 0; at + sizeof any <= size; at += step) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, sizeof word);
        any |= word;
        if (word - lowest <= span)
            reach(w, word);
    }
    return any;
}

static size_t piece_size(const capture_region *region, uint64_t at)
{
    return region->content.size - at < CAPTURE_PIECE ? region->content.size - at : CAPTURE_PIECE;
}

static bool read_piece(const snapshot *s, const capture_region *region, uint64_t at)
{
    if (region->kind == MEMORY_PINNED)
        return copier.cuMemcpy((uintptr_t)s->piece, region->address + at, piece_size(region, at)) ==
               0;
    return copier.cuMemcpyDtoH_v2(s->piece, region->address + at, piece_size(region, at)) == 0;
}

static void save_region(walk *w, size_t index)
{
    snapshot *s = w->snapshot;
    capture_region region = s->regions[index];
    for (uint64_t at = 0; at < region.content.size && w->state == CAPTURE_WHOLE;
         at += CAPTURE_PIECE) {
        size_t size = piece_size(&region, at);
        if (!read_piece(s, &region, at))
            w->state = CAPTURE_GPU_ERROR;
        else if (follow_pointers(w, s->piece, size, sizeof(uint64_t)) &&
                 !write_at(s, s->piece, size, region.content.offset + at))
            w->state = CAPTURE_NO_ROOM;
        region.digest = digest_piece(region.digest, s->piece, size);
    }
    s->regions[index].digest = region.digest;
}

static const void *packed_arguments(void *const *extra)
{
    for (; extra && *extra; extra += 2)
        if ((uintptr_t)*extra == LAUNCH_ARGUMENT_BUFFER)
            return extra[1];
    return NULL;
}

/* As the kernel sees them. */
static size_t gather_arguments(const live_launch *launch, char *bytes)
{
    void *function = driver_function_of(launch->handle);
    const char *packed = packed_arguments(launch->extra);
    size_t offset = 0;
    size_t size = 0;
    size_t end = 0;
    memset(bytes, 0, MOST_ARGUMENT_BYTES);
    for (size_t i = 0; (packed || launch->arguments) &&
                       copier.cuFuncGetParamInfo(function, i, &offset, &size) == 0 &&
                       offset + size <= MOST_ARGUMENT_BYTES;
         i++) {
        memcpy(bytes + offset, packed ? packed + offset : launch->arguments[i], size);
        end = offset + size;
    }
    return end;
}

capture_state snapshot_before(snapshot *s, const live_launch *launch)
{
    capture_header *header = &s->header;
    size_t stack = 0;
    driver_ask_facts(launch->handle, &header->facts);
    driver.cuDeviceGetUuid_v2(header->device_uuid, header->request.device);
    copier.cuCtxGetLimit(&stack, LIMIT_STACK);
    header->stack_bytes = stack;
    code_image code = code_of(launch->handle);
    if (!code.bytes)
        return CAPTURE_NO_CODE;
    walk w = {s, .state = CAPTURE_WHOLE};
    w.held = list_holdings(&w.count);
    w.reached = calloc(w.count + 1, sizeof *w.reached);
    s->piece = malloc(CAPTURE_PIECE);
    if (w.held && w.reached && s->piece && append(s, code.bytes, code.size, &header->code) &&
        append(s, s->piece, gather_arguments(launch, s->piece), &header->arguments)) {
        follow_pointers(&w, s->piece, header->arguments.size, 1);
        each_variable(launch->handle, add_region, &w);
        for (size_t i = 0; i < s->region_count && w.state == CAPTURE_WHOLE; i++)
            save_region(&w, i);
    } else {
        w.state = CAPTURE_NO_ROOM;
    }
    free(w.held);
    free(w.reached);
    return w.state;
}

capture_state snapshot_after(snapshot *s)
{
    for (capture_region *region = s->regions; region < s->regions + s->region_count; region++) {
        uint64_t digest = 0;
        for (uint64_t at = 0; at < region->content.size; at += CAPTURE_PIECE) {
            if (!read_piece(s, region, at))
                return CAPTURE_GPU_ERROR;
            digest = digest_piece(digest, s->piece, piece_size(region, at));
        }
        region->changed = digest != region->digest;
        region->digest = digest;
        s->header.changed |= region->changed;
    }
    return append(s, s->regions, s->region_count * sizeof *s->regions, &s->header.regions)
               ? CAPTURE_WHOLE
               : CAPTURE_NO_ROOM;
}

char *snapshot_close(snapshot *s, capture_state state)
{
    capture_header *header = &s->header;
    uint64_t reason_size = header->symbol.offset + header->symbol.size + 1;
    if (state != CAPTURE_WHOLE && ftruncate(s->file, (off_t)reason_size) == 0)
        s->size = reason_size;
    header->state = state;
    write_at(s, header, sizeof *header, 0);
    bytes_kept += s->size;
    close(s->file);
    free(s->regions);
    free(s->piece);
    return s->path;
}

void snapshot_discard(char *path)
{
    struct stat file;
    if (path && stat(path, &file) == 0 && unlink(path) == 0)
        bytes_kept -= (uint64_t)file.st_size;
    free(path);
}
