/* CUPTI does not tell its subscriber that a second one has come, and just refuses that one. To step
 * aside in time, the recorder takes the place of those calls in the program's tables of imports,
 * and for what is loaded later, in CUPTI's table of symbols. */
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

static const Elf64_Phdr *segment_at(const struct dl_phdr_info *object, uintptr_t offset)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD &&
            offset - object->dlpi_phdr[i].p_vaddr < object->dlpi_phdr[i].p_memsz)
            return &object->dlpi_phdr[i];
    return NULL;
}

static bool is_in_data(const struct dl_phdr_info *object, uintptr_t offset)
{
    const Elf64_Phdr *segment = segment_at(object, offset);
    return segment && segment->p_flags & PF_W;
}

/* The loader protects whole pages, and leaves a last one that is partly used writable. */
static bool is_read_only(const struct dl_phdr_info *object, uintptr_t offset)
{
    const Elf64_Phdr *sealed = segment_of(object, PT_GNU_RELRO);
    uintptr_t page = (uintptr_t)getpagesize();
    return sealed && offset >= sealed->p_vaddr &&
           offset < (sealed->p_vaddr + sealed->p_memsz) / page * page;
}

/* `table` and `size` are tags of the dynamic section. */
static void find_in(const struct dl_phdr_info *object, const uintptr_t *tags, int table, int size,
                    imports *all)
{
    const Elf64_Rela *calls = (const void *)tags[table];
    const Elf64_Sym *symbols = (const void *)tags[DT_SYMTAB];
    for (size_t i = 0; calls && i < tags[size] / sizeof *calls; i++) {
        size_t index = ELF64_R_SYM(calls[i].r_info);
        const char *symbol = (const char *)tags[DT_STRTAB] + symbols[index].st_name;
        for (size_t name = 0; index && name < COUNT_OF(names) && all->count < MOST_IMPORTS; name++)
            if (strcmp(symbol, names[name]) == 0 && is_in_data(object, calls[i].r_offset)) {
                all->found[all->count].object = object->dlpi_name;
                all->found[all->count].slot = (void *)(object->dlpi_addr + calls[i].r_offset);
                all->found[all->count].name = name;
                all->found[all->count++].read_only = is_read_only(object, calls[i].r_offset);
            }
    }
}

static int find_imports(struct dl_phdr_info *object, size_t size, void *all)
{
    (void)size;
    const Elf64_Phdr *dynamic = segment_of(object, PT_DYNAMIC);
    uintptr_t tags[DT_JMPREL + 1] = {0};
    /* The loader has made the addresses absolute only where it could write them. */
    if (!dynamic || !(dynamic->p_flags & PF_W) || strstr(object->dlpi_name, "libcupti"))
        return 0;
    for (const Elf64_Dyn *tag = (const void *)(object->dlpi_addr + dynamic->p_vaddr); tag->d_tag;
         tag++)
        if (tag->d_tag > 0 && tag->d_tag <= DT_JMPREL)
            tags[tag->d_tag] = tag->d_un.d_val;
    if (!tags[DT_SYMTAB] || !tags[DT_STRTAB])
        return 0;
    if (tags[DT_PLTREL] == DT_RELA)
        find_in(object, tags, DT_JMPREL, DT_PLTRELSZ, all);
    find_in(object, tags, DT_RELA, DT_RELASZ, all); /* as with -fno-plt */
    return 0;
}

typedef struct {
    uintptr_t address;
    int protection; /* -1 until it is found */
} page_query;

static int find_protection(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    page_query *query = data;
    const Elf64_Phdr *segment = segment_at(object, query->address - object->dlpi_addr);
    if (segment)
        query->protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                            (segment->p_flags & PF_X ? PROT_EXEC : 0);
    return segment != NULL;
}

static void replace(void *slot, uintptr_t value, int protection)
{
    size_t size = (size_t)getpagesize();
    void *page = (void *)((uintptr_t)slot / size * size);
    bool sealed = !(protection & PROT_WRITE);
    if (sealed && mprotect(page, size, protection | PROT_WRITE) != 0)
        return;
    __atomic_store_n((uintptr_t *)slot, value, __ATOMIC_RELEASE);
    if (sealed)
        mprotect(page, size, protection);
}

static void replace_symbol(void *cupti, size_t name)
{
    void *original = dlsym(cupti, names[name]);
    Dl_info place;
    Elf64_Sym *symbol = NULL;
    if (!original || (originals[name] && original != (void *)originals[name]) ||
        !dladdr1(original, &place, (void **)&symbol, RTLD_DL_SYMENT) || !symbol ||
        strcmp(place.dli_sname, names[name]) != 0)
        return;
    page_query page = {(uintptr_t)symbol, -1};
    dl_iterate_phdr(find_protection, &page);
    originals[name] = (cupti_function)original;
    if (page.protection >= 0)
        replace(&symbol->st_value,
                symbol->st_value + (uintptr_t)stand_ins[name] - (uintptr_t)original,
                page.protection);
}

/* NOLINTEND(performance-no-int-to-ptr) */

void watch_for_other_profiler(void *cupti, void (*before_it_starts)(void))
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
            replace(all.found[i].slot, (uintptr_t)stand_ins[name],
                    all.found[i].read_only ? PROT_READ : PROT_WRITE);
    }
    for (size_t name = 0; cupti && name < COUNT_OF(names); name++)
        replace_symbol(cupti, name);
}
