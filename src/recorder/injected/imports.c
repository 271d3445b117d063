/* CUPTI does not tell its subscriber that a second one has come, and just refuses that one. To step
 * aside in time, the recorder takes the place of those calls in the program's tables of imports. */
#include "recorder/injected/recorder.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_IMPORTS = 32
};

typedef int (*cupti_function)(void *, void *, void *, void *);

static const char *const names[] = {"cuptiSubscribe", "cuptiSubscribe_v2",
                                    "cuptiActivityRegisterCallbacks"};
static cupti_function originals[COUNT_OF(names)];
static void (*step_aside)(void);

#define STAND_IN(index)                                                                            \
    static int stand_in_##index(void *a, void *b, void *c, void *d)                                \
    {                                                                                              \
        step_aside();                                                                              \
        return originals[index](a, b, c, d);                                                       \
    }
STAND_IN(0)
STAND_IN(1)
STAND_IN(2)
static const cupti_function stand_ins[] = {stand_in_0, stand_in_1, stand_in_2};

typedef struct {
    size_t count;
    struct {
        const char *object;
        cupti_function *slot;
        size_t name;
        bool read_only;
    } found[MOST_IMPORTS];
} imports;

/* NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers. */

static const Elf64_Phdr *segment_of(const struct dl_phdr_info *object, uint32_t type)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == type)
            return &object->dlpi_phdr[i];
    return NULL;
}

/* The loader protects whole pages, and leaves a last one that is partly used writable. */
static bool is_read_only(const struct dl_phdr_info *object, uintptr_t offset)
{
    const Elf64_Phdr *sealed = segment_of(object, PT_GNU_RELRO);
    uintptr_t page = (uintptr_t)getpagesize();
    return sealed && offset >= sealed->p_vaddr &&
           offset < (sealed->p_vaddr + sealed->p_memsz) / page * page;
}

static int find_imports(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    imports *all = data;
    const Elf64_Phdr *dynamic = segment_of(object, PT_DYNAMIC);
    uintptr_t tags[DT_JMPREL + 1] = {0};
    /* The loader has made the addresses absolute only where it could write them. */
    if (!dynamic || !(dynamic->p_flags & PF_W) || strstr(object->dlpi_name, "libcupti"))
        return 0;
    for (const Elf64_Dyn *tag = (const void *)(object->dlpi_addr + dynamic->p_vaddr); tag->d_tag;
         tag++)
        if (tag->d_tag > 0 && tag->d_tag <= DT_JMPREL)
            tags[tag->d_tag] = tag->d_un.d_val;
    const Elf64_Rela *calls = (const void *)tags[DT_JMPREL];
    const Elf64_Sym *symbols = (const void *)tags[DT_SYMTAB];
    if (!calls || !symbols || !tags[DT_STRTAB] || tags[DT_PLTREL] != DT_RELA)
        return 0;
    for (size_t i = 0; i < tags[DT_PLTRELSZ] / sizeof *calls; i++) {
        const char *symbol =
            (const char *)tags[DT_STRTAB] + symbols[ELF64_R_SYM(calls[i].r_info)].st_name;
        for (size_t name = 0; name < COUNT_OF(names) && all->count < MOST_IMPORTS; name++)
            if (strcmp(symbol, names[name]) == 0) {
                all->found[all->count].object = object->dlpi_name;
                all->found[all->count].slot = (void *)(object->dlpi_addr + calls[i].r_offset);
                all->found[all->count].name = name;
                all->found[all->count++].read_only = is_read_only(object, calls[i].r_offset);
            }
    }
    return 0;
}

static void replace(cupti_function *slot, cupti_function function, bool read_only)
{
    size_t size = (size_t)getpagesize();
    void *page = (void *)((uintptr_t)slot / size * size);
    if (read_only && mprotect(page, size, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(slot, function, __ATOMIC_RELEASE);
    if (read_only)
        mprotect(page, size, PROT_READ);
}

/* NOLINTEND(performance-no-int-to-ptr) */

void watch_for_other_profiler(void (*before_it_starts)(void))
{
    imports all = {0};
    step_aside = before_it_starts;
    dl_iterate_phdr(find_imports, &all);
    for (size_t i = 0; i < all.count; i++) {
        size_t name = all.found[i].name;
        void *object =
            dlopen(*all.found[i].object ? all.found[i].object : NULL, RTLD_LAZY | RTLD_NOLOAD);
        cupti_function original = object ? (cupti_function)dlsym(object, names[name]) : NULL;
        originals[name] = originals[name] ? originals[name] : original;
        if (original && original == originals[name])
            replace(all.found[i].slot, stand_ins[name], all.found[i].read_only);
    }
}
