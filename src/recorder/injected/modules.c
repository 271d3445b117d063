/* The code that the program loads, and the variables in it. */
#include "model/arithmetic.h"
#include "recorder/injected/capturing.h"

#include <dlfcn.h>
#include <elf.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FATBIN_WRAPPER = 0x466243b1,
    FATBIN_SIZE_AT = 8,
    FATBIN_HEAD = 16,
    SYMBOL_CUDA_OBJECT = 13
};

static const uint32_t FATBIN = 0xba55ed50;

typedef struct {
    void *handle;
    void *owner; /* or else it has the image */
    code_image image;
    bool copied;
} code_source;

static struct {
    pthread_mutex_t lock;
    void *sources, *known_names;
    char **names;
    size_t name_count;
} modules = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int by_handle(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const code_source *)left)->handle;
    uintptr_t b = (uintptr_t)((const code_source *)right)->handle;
    return THREE_WAY(a, b);
}

/* A handle that comes again was given back in between. */
static void keep(code_source source)
{
    code_source *copy = malloc(sizeof *copy);
    if (!copy)
        return;
    *copy = source;
    pthread_mutex_lock(&modules.lock);
    code_source **found = tsearch(copy, &modules.sources, by_handle);
    code_source *spare = found ? *found : copy;
    if (found)
        *found = copy;
    pthread_mutex_unlock(&modules.lock);
    if (found && spare == copy)
        return;
    if (spare->copied)
        free((void *)spare->image.bytes);
    free(spare);
}

static size_t elf_size(const char *image)
{
    Elf64_Ehdr head;
    memcpy(&head, image, sizeof head);
    size_t size = head.e_shoff + head.e_shnum * sizeof(Elf64_Shdr);
    if (head.e_phoff + head.e_phnum * sizeof(Elf64_Phdr) > size)
        size = head.e_phoff + head.e_phnum * sizeof(Elf64_Phdr);
    return size;
}

/* The driver has accepted it, so it is whole. */
static code_image measure(const char *image)
{
    uint32_t magic = 0;
    memcpy(&magic, image, sizeof magic);
    if (magic == FATBIN_WRAPPER) {
        memcpy(&image, image + sizeof(uint64_t), sizeof image);
        memcpy(&magic, image, sizeof magic);
    }
    uint64_t size = 0;
    if (magic == FATBIN) {
        memcpy(&size, image + FATBIN_SIZE_AT, sizeof size);
        return (code_image){image, FATBIN_HEAD + size};
    }
    return (code_image){image, memcmp(image, ELFMAG, SELFMAG) ? strlen(image) : elf_size(image)};
}

void note_code(void *handle, const void *image)
{
    code_source source = {handle, .image = measure(image)};
    Dl_info place;
    /* What is part of a program or library lasts as long as its kernels do. */
    source.copied = !dladdr(source.image.bytes, &place) ||
                    memcmp(source.image.bytes, &FATBIN, sizeof FATBIN) != 0;
    if (source.copied) {
        void *copy = malloc(source.image.size);
        source.image.bytes = copy ? memcpy(copy, source.image.bytes, source.image.size) : NULL;
    }
    keep(source);
}

void note_code_file(void *handle, const char *path)
{
    code_source source = {handle, .copied = true};
    FILE *file = fopen(path, "re");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    void *content = size > 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)size) : NULL;
    if (content)
        source.image = (code_image){content, fread(content, 1, (size_t)size, file)};
    if (file)
        fclose(file);
    keep(source);
}

void note_same_code(void *handle, void *owner)
{
    keep((code_source){handle, .owner = owner});
}

static code_source source_of(void *handle)
{
    pthread_mutex_lock(&modules.lock);
    code_source **found = tfind(&(code_source){.handle = handle}, &modules.sources, by_handle);
    code_source source = found ? **found : (code_source){0};
    pthread_mutex_unlock(&modules.lock);
    return source;
}

/* The handle is a library's kernel, or a function of either such a kernel or a module. */
code_image code_of(void *handle)
{
    void *owner = NULL;
    if (driver_function_of(handle) != handle) {
        copier.cuKernelGetLibrary(&owner, handle);
        return source_of(owner).image;
    }
    driver_ask_module(handle, &owner);
    code_source source = source_of(owner);
    if (source.owner || source.image.bytes)
        return source.owner ? source_of(source.owner).image : source.image;
    void *kernel = source_of(handle).owner;
    return kernel && copier.cuKernelGetLibrary(&owner, kernel) == 0 ? source_of(owner).image
                                                                    : (code_image){0};
}

static int by_name(const void *left, const void *right)
{
    return strcmp(left, right);
}

static void note_name(const char *name)
{
    pthread_mutex_lock(&modules.lock);
    char **longer = tfind(name, &modules.known_names, by_name)
                        ? NULL
                        : realloc(modules.names, (modules.name_count + 1) * sizeof *longer);
    if (longer) {
        modules.names = longer;
        if ((longer[modules.name_count] = strdup(name)))
            tsearch(longer[modules.name_count++], &modules.known_names, by_name);
    }
    pthread_mutex_unlock(&modules.lock);
}

/* Only names are kept: the driver tells which of them a module has. */
void note_variables(code_image cubin)
{
    const char *image = cubin.bytes;
    if (cubin.size < sizeof(Elf64_Ehdr) || memcmp(image, ELFMAG, SELFMAG) != 0 ||
        elf_size(image) > cubin.size)
        return;
    const Elf64_Ehdr *head = cubin.bytes;
    const Elf64_Shdr *sections = (const void *)(image + head->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + head->e_shnum; table++) {
        const Elf64_Sym *symbols = (const void *)(image + table->sh_offset);
        for (size_t i = 0; table->sh_type == SHT_SYMTAB && i < table->sh_size / sizeof *symbols;
             i++) {
            int type = ELF64_ST_TYPE(symbols[i].st_info);
            if ((type == STT_OBJECT || type == SYMBOL_CUDA_OBJECT) && symbols[i].st_size)
                note_name(image + sections[table->sh_link].sh_offset + symbols[i].st_name);
        }
    }
}

static const char *name_at(size_t index)
{
    pthread_mutex_lock(&modules.lock);
    const char *name = index < modules.name_count ? modules.names[index] : NULL;
    pthread_mutex_unlock(&modules.lock);
    return name;
}

void each_variable(void *handle, void (*take)(void *data, holding place, const char *name),
                   void *data)
{
    void *module = NULL;
    driver_ask_module(handle, &module);
    const char *name = NULL;
    for (size_t i = 0; module && (name = name_at(i)); i++) {
        holding place = {.kind = MEMORY_VARIABLE};
        size_t size = 0;
        if (copier.cuModuleGetGlobal_v2(&place.address, &size, module, name) != 0)
            continue;
        uint64_t managed = 0;
        copier.cuPointerGetAttribute(&managed, POINTER_MANAGED, place.address);
        place.size = size;
        place.kind = managed ? MEMORY_MANAGED : MEMORY_VARIABLE;
        take(data, place, name);
    }
}
