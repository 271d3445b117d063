/* The synthetic driver's memory, which is the host's own. */
#include "driver.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PAGE = 2 << 20,
    MOST_ALLOCATIONS = 64
};

static struct {
    char *start;
    size_t size;
} given[MOST_ALLOCATIONS];
static size_t given_count;

SUCCEEDS(cuMemCreate)
SUCCEEDS(cuMemGetInfo_v2)
SUCCEEDS(cuMemSetAccess)

static char *pages(void *wish, size_t size, int access)
{
    return mmap(wish, size, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

int cuMemAddressReserve(char **granted, size_t size, size_t alignment, void *wish)
{
    (void)alignment;
    *granted = pages(wish, size, PROT_NONE);
    return 0;
}

int cuMemMap(void *start, size_t size)
{
    return mprotect(start, size, PROT_READ | PROT_WRITE);
}

int cuMemAlloc_v2(char **start, size_t size)
{
    *start = pages(NULL, size, PROT_READ | PROT_WRITE);
    return 0;
}

int cuMemAllocHost_v2(char **start, size_t size)
{
    return cuMemAlloc_v2(start, size);
}

int cuMemcpy(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
    return 0;
}

#define COPIES(name) int name(void *, const void *, size_t) __attribute__((alias("cuMemcpy")));
COPIES(cuMemcpyHtoD_v2)
COPIES(cuMemcpyDtoH_v2)
COPIES(cuMemcpyAsync)

int cuMemsetD32_v2(uint32_t *words, uint32_t value, size_t count)
{
    mock_flushed |= count * sizeof value == 2 * (size_t)MOCK_L2_BYTES;
    while (count--)
        words[count] = value;
    return 0;
}

int cuPointerGetAttribute(int *value, int attribute, const char *address)
{
    for (size_t i = 0; i < given_count; i++)
        if (address >= given[i].start && address < given[i].start + given[i].size) {
            *value = attribute == POINTER_MAPPED;
            return 0;
        }
    return 1;
}

/* Gives the program memory as the call of this name does. A mapped range comes in two pieces. */
void *mock_allocate(const char *name, size_t size)
{
    char *start = pages(NULL, size + 2 * (size_t)PAGE, PROT_READ | PROT_WRITE);
    start += PAGE - (uintptr_t)start % PAGE;
    given[given_count].start = start;
    given[given_count++].size = size;
    uint64_t address = (uintptr_t)start;
    size_t pitch = size / 2;
    const int done = 0;
    api_call call = {!SITE_ENTER, name, &(allocation){&address, size}, &done, NULL};
    pitched_allocation rows = {&address, &pitch, 1, 2};
    mapping piece = {address, size};
    if (strstr(name, "Pitch"))
        call.arguments = &rows;
    if (strstr(name, "Map") || strstr(name, "Register"))
        call.arguments = &piece;
    if (strstr(name, "Map")) {
        piece.size = size / 2;
        mock_announce(&call);
        piece.address += size / 2;
    }
    mock_announce(&call);
    return start;
}

void mock_free(char *start)
{
    for (size_t i = 0; i < given_count; i++)
        if (given[i].start == start) {
            munmap(start, given[i].size);
            given[i].size = 0;
        }
}
