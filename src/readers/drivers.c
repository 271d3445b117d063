#include "readers/drivers.h"

#include "readers/gpu_text.h"

enum {
    FIRST_WITH_MINOR_COMPATIBILITY = 110,
    FIRST_WITH_ZSTD = 124,
    FIRST_WITH_CONCATENATION = 134,
    BRANCH_STEP = 5
};

/* clang-format off */
static const struct {
    uint16_t cuda, branch, ptx;
} releases[] = {
    {80, 367, 50},  {90, 384, 60},  {91, 387, 61},  {92, 396, 62},  {100, 410, 63}, {101, 418, 64},
    {102, 440, 65}, {110, 450, 70}, {111, 455, 71}, {112, 460, 72}, {113, 465, 73}, {114, 470, 74},
    {115, 495, 75}, {116, 510, 76}, {117, 515, 77}, {118, 520, 78}, {120, 525, 80}, {121, 530, 81},
    {122, 535, 82}, {123, 545, 83}, {124, 550, 84}, {125, 555, 85}, {126, 560, 85}, {127, 565, 86},
    {128, 570, 87}, {129, 575, 88}, {130, 580, 90}, {131, 590, 91}, {132, 595, 92}, {133, 610, 93},
    {134, 615, 94}, {135, 620, 95},
};

/* Each row holds until the next. */
static const struct {
    uint32_t sm;
    cuda_support support;
} chips[] = {
    {0, {80, 118, 114}}, {50, {80, 129, 130}}, {70, {90, 129, 130}}, {75, {100, 0, 0}},
    {80, {110, 0, 0}},   {86, {111, 0, 0}},    {87, {114, 0, 0}},    {88, {130, 0, 0}},
    {89, {118, 0, 0}},   {100, {128, 0, 0}},   {103, {129, 0, 0}},   {107, {134, 0, 0}},
    {110, {130, 0, 0}},  {120, {128, 0, 0}},   {121, {129, 0, 0}},   {122, {135, 0, 0}},
};
/* clang-format on */

#define NEWEST releases[G_N_ELEMENTS(releases) - 1]

cuda_support occplan_support_of(uint32_t sm)
{
    size_t row = G_N_ELEMENTS(chips) - 1;
    while (chips[row].sm > sm)
        row--;
    return chips[row].support;
}

static uint32_t cuda_of_branch(uint64_t branch)
{
    uint32_t cuda = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(releases) && releases[i].branch <= branch; i++)
        cuda = releases[i].cuda;
    return branch < (uint64_t)NEWEST.branch + BRANCH_STEP ? cuda : 0;
}

occplan_status occplan_parse_driver(const char *text, uint32_t *cuda, occplan_error *error)
{
    g_autofree char *branch = occplan_find_in_text(text, "\\A *r?(\\d{3})(?:\\.\\d+){0,2} *\\z");
    g_autofree char *version =
        occplan_find_in_text(text, "\\A *(?:cuda *)?(\\d\\d?(?:\\.\\d)?)(?:\\.\\d+)?? *\\z");
    char *end = NULL;
    if (branch) {
        *cuda = cuda_of_branch(g_ascii_strtoull(branch, NULL, 10));
    } else if (version) {
        *cuda = 10 * (uint32_t)g_ascii_strtoull(version, &end, 10);
        *cuda += *end ? (uint32_t)(end[1] - '0') : 0;
    }
    if (branch && !*cuda)
        return BAD_INPUT(error,
                         "only the drivers from %u to %u are known by number; give the CUDA "
                         "version that nvidia-smi shows",
                         releases[0].branch, NEWEST.branch + BRANCH_STEP - 1);
    if ((!branch && !version) || *cuda < releases[0].cuda || *cuda > 2U * NEWEST.cuda)
        return BAD_INPUT(error,
                         "'%.40s' is neither a CUDA version, such as 12.8, nor a driver's, such "
                         "as 570.133",
                         text);
    return OCCPLAN_OK;
}

uint32_t occplan_driver_in_text(const char *text)
{
    /* The CUDA version first, which a compatibility package raises. Other tools print that of
     * their toolkit with the same words, so it counts only beside the driver's number. */
    static const char *const forms[] = {
        "(?:Driver|KMD) Version[ \\t]*:[^\\n]{0,80}\\s+CUDA (?:UMD )?Version *: *(\\d\\d?\\.\\d)",
        "CUDA Driver Version(?: / Runtime Version)?[ \\t:=]*(\\d\\d?\\.\\d)\\b",
        "(?:Driver|KMD)[ _]Version[ \\t]*[:=][ \\t]*(\\d{3}\\.\\d+)",
    };
    uint32_t cuda = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *found = occplan_find_in_text(text, forms[i]);
        if (found && occplan_parse_driver(found, &cuda, NULL) == OCCPLAN_OK)
            return cuda;
    }
    return 0;
}

uint32_t occplan_cuda_of_ptx(uint32_t ptx_version)
{
    for (size_t i = 0; ptx_version && i < G_N_ELEMENTS(releases); i++)
        if (releases[i].ptx >= ptx_version)
            return releases[i].cuda;
    /* The two numbers have kept step since 13.0. */
    return ptx_version ? NEWEST.cuda + ptx_version - NEWEST.ptx : 0;
}

char *occplan_describe_driver(uint32_t cuda)
{
    for (size_t i = 0; i < G_N_ELEMENTS(releases); i++)
        if (releases[i].cuda == cuda)
            return g_strdup_printf("CUDA %u.%u (driver %u)", DOTTED(cuda), releases[i].branch);
    return g_strdup_printf("CUDA %u.%u", DOTTED(cuda));
}

driver_need occplan_driver_needed(const occplan_kernel *build)
{
    image_facts image = build_of(build)->image;
    driver_need need = {0, NEED_UNKNOWN};
    if (image.ptx_version)
        need = (driver_need){occplan_cuda_of_ptx(image.ptx_version), NEED_PTX};
    else if (g_str_equal(build->format, "tile"))
        need = (driver_need){image.toolkit, NEED_TILE_IR};
    else if (image.toolkit >= FIRST_WITH_MINOR_COMPATIBILITY)
        need = (driver_need){image.toolkit / 10 * 10U, NEED_TOOLKIT};
    else if (image.toolkit)
        need = (driver_need){image.toolkit, NEED_TOOLKIT};
    uint32_t unpacks = image.concatenated ? FIRST_WITH_CONCATENATION
                       : image.zstd       ? FIRST_WITH_ZSTD
                                          : 0;
    return unpacks > need.cuda ? (driver_need){unpacks, NEED_COMPRESSION} : need;
}
