#include "readers/profiles/profile.h"

#include "model/residency.h"
#include "readers/inference.h"
#include "support/names.h"

#include <math.h>

enum {
    MOST_FINDINGS = 10
};

typedef enum {
    BLOCK_SIZE,
    GRID_SIZE,
    REGS,
    STATIC_SMEM,
    DYNAMIC_SMEM,
    TOTAL_SMEM,
    CARVEOUT,
    BARRIERS,
    BARRIER_LIMIT,
    SMS,
    CLUSTER_SIZE,
    POLICY,
    MAJOR,
    MINOR,
    GPU_NAME,
    CLUSTER_X,
    CLUSTER_Y,
    CLUSTER_Z,
    SLOT_LIMIT,
    REGS_LIMIT,
    SMEM_LIMIT,
    WARP_LIMIT,
    WARPS_THAT_FIT,
    /* These are kept in thousandths. */
    WAVES,
    THEORETICAL_PERCENT,
    ACHIEVED_PERCENT,
    ACTIVE_CYCLES,
    ELAPSED_CYCLES,
    DURATION_US,
    METRIC_COUNT
} metric;
G_STATIC_ASSERT((int)METRIC_COUNT <= (int)PROFILE_METRIC_SLOTS);

/* As the details page and the raw page call them. */
static const char *const metric_names[METRIC_COUNT][3] = {
    [BLOCK_SIZE] = {"Block Size", "launch__block_size"},
    [GRID_SIZE] = {"Grid Size", "launch__grid_size"},
    [REGS] = {"Registers Per Thread", "launch__registers_per_thread"},
    [STATIC_SMEM] = {"Static Shared Memory Per Block", "launch__shared_mem_per_block_static"},
    [DYNAMIC_SMEM] = {"Dynamic Shared Memory Per Block", "launch__shared_mem_per_block_dynamic"},
    [TOTAL_SMEM] = {"launch__shared_mem_per_block"},
    [CARVEOUT] = {"Shared Memory Configuration Size", "launch__shared_mem_config_size"},
    [BARRIERS] = {"launch__barrier_count"},
    [BARRIER_LIMIT] = {"Block Limit Barriers", "launch__occupancy_limit_barriers"},
    [SMS] = {"# SMs", "launch__sm_count"},
    [CLUSTER_SIZE] = {"Cluster Size", "launch__cluster_size"},
    [POLICY] = {"Cluster Scheduling Policy", "launch__cluster_scheduling_policy"},
    [MAJOR] = {"device__attribute_compute_capability_major"},
    [MINOR] = {"device__attribute_compute_capability_minor"},
    [GPU_NAME] = {"device__attribute_display_name"},
    [CLUSTER_X] = {"launch__cluster_dim_x"},
    [CLUSTER_Y] = {"launch__cluster_dim_y"},
    [CLUSTER_Z] = {"launch__cluster_dim_z"},
    [SLOT_LIMIT] = {"Block Limit SM", "launch__occupancy_limit_blocks"},
    [REGS_LIMIT] = {"Block Limit Registers", "launch__occupancy_limit_registers"},
    [SMEM_LIMIT] = {"Block Limit Shared Mem", "Block Limit Shared Memory",
                    "launch__occupancy_limit_shared_mem"},
    [WARP_LIMIT] = {"Block Limit Warps", "launch__occupancy_limit_warps"},
    [WARPS_THAT_FIT] = {"Theoretical Active Warps per SM",
                        "sm__maximum_warps_avg_per_active_cycle"},
    [WAVES] = {"Waves Per SM", "launch__waves_per_multiprocessor"},
    [THEORETICAL_PERCENT] = {"Theoretical Occupancy", "sm__maximum_warps_per_active_cycle_pct"},
    [ACHIEVED_PERCENT] = {"Achieved Occupancy",
                          "sm__warps_active.avg.pct_of_peak_sustained_active"},
    [ACTIVE_CYCLES] = {"SM Active Cycles", "sm__cycles_active.avg"},
    [ELAPSED_CYCLES] = {"Elapsed Cycles", "gpc__cycles_elapsed.max"},
    [DURATION_US] = {"Duration", "gpu__time_duration.sum"},
};

/* 0 unless the text starts with one of this metric's names. */
static size_t name_length(const char *text, metric slot)
{
    for (size_t i = 0; i < G_N_ELEMENTS(*metric_names) && metric_names[slot][i]; i++) {
        size_t length = strlen(metric_names[slot][i]);
        if (g_ascii_strncasecmp(text, metric_names[slot][i], length) == 0 &&
            !g_ascii_isalnum(text[length]) && text[length] != '_' && text[length] != '.')
            return length;
    }
    return 0;
}

static metric find_metric(const char *text)
{
    metric slot = 0;
    while (slot < METRIC_COUNT && !name_length(text, slot))
        slot++;
    return slot;
}

size_t occplan_profile_metric_length(const char *line)
{
    metric slot = find_metric(line);
    return slot < METRIC_COUNT ? name_length(line, slot) : 0;
}

static int64_t value_of(const profile *p, metric slot)
{
    return p->known >> slot & 1 ? p->values[slot] : -1;
}

bool occplan_profile_has(const profile *p, const char *name)
{
    return value_of(p, find_metric(name)) >= 0;
}

static void store(profile *p, metric slot, int64_t value)
{
    if (value < 0 || value_of(p, slot) >= 0)
        return;
    p->values[slot] = value;
    p->known |= 1U << slot;
}

/* The profiler prints two decimals, so a mark before exactly three digits groups thousands. */
static double parse_figure(const char *text)
{
    text += strspn(text, " ");
    size_t length = strspn(text, "0123456789.,'");
    /* What puts a space after each comma of a CSV may do so inside its numbers too. */
    while (length && text[length - 1] == ',' && text[length] == ' ' &&
           g_ascii_isdigit(text[length + 1]))
        length += 1 + strspn(text + length + 1, "0123456789.,'");
    if (!g_ascii_isdigit(*text) || length > 24 || text[length + strspn(text + length, " %")])
        return -1;
    char digits[25] = "";
    size_t decimals = 0;
    for (size_t i = 0, count = 0; i < length; i++)
        if (g_ascii_isdigit(text[i]))
            digits[count++] = text[i];
        else
            decimals = length - i - 1;
    double value = g_ascii_strtod(digits, NULL);
    return decimals == 3 && *text != '0' ? value : value / pow(10, (double)decimals);
}

/* "32.77 Kbyte" is anything within 5 B of 32770. The roundest in binary is the best guess. */
static int64_t scaled(double figure, const char *unit)
{
    g_autofree char *lower = g_ascii_strdown(unit, -1);
    double scale = strstr(lower, "kib")  ? 1024
                   : strstr(lower, "kb") ? 1e3
                   : strstr(lower, "mb") ? 1e6
                                         : 1;
    if (figure < 0 || figure * scale > 1e15)
        return -1;
    return occplan_roundest(llround(figure * scale), llround(scale / 200));
}

/* How many microseconds a unit such as "ms" or "usecond" is; 0 when it is none. */
static double microseconds_in(const char *unit)
{
    static const struct {
        const char *brief, *whole;
        double microseconds;
    } units[] = {{"ns", "nsecond", 1e-3},
                 {"us", "usecond", 1},
                 {"ms", "msecond", 1e3},
                 {"s", "second", 1e6}};
    g_auto(GStrv) words = g_strsplit_set(unit, " []", -1);
    for (char **word = words; *word; word++)
        for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
            if (g_ascii_strcasecmp(*word, units[i].brief) == 0 ||
                g_ascii_strcasecmp(*word, units[i].whole) == 0)
                return units[i].microseconds;
    return 0;
}

static int64_t thousandths(double figure)
{
    return figure > 0 && figure < 1e15 ? llround(1000 * figure) : figure == 0 ? 0 : -1;
}

void occplan_profile_set(profile *p, const char *name, const char *unit, const char *value)
{
    metric slot = find_metric(name);
    if (slot != METRIC_COUNT && (strcasestr(value, "n/a") || strcasestr(value, "nan")))
        p->blank |= slot <= TOTAL_SMEM || slot == REGS_LIMIT;
    else if (slot == GPU_NAME && !p->gpu)
        p->gpu = g_strstrip(g_strdup(value));
    else if (slot == POLICY)
        store(p, slot,
              strcasestr(value, "balanc") ? OCCPLAN_CLUSTER_BALANCE : OCCPLAN_CLUSTER_SPREAD);
    else if (slot >= WAVES && slot != METRIC_COUNT)
        store(p, slot,
              thousandths(parse_figure(value) * (slot == DURATION_US ? microseconds_in(unit) : 1)));
    else if (slot != METRIC_COUNT)
        store(p, slot, scaled(parse_figure(value), unit));
}

void occplan_profile_set_summary(profile *p, const char *name, const char *unit, const char *least,
                                 const char *most, const char *average)
{
    metric slot = find_metric(name);
    /* What cannot vary is given only as an average. */
    if (!*most)
        least = most = average;
    bool is_limit = slot == BARRIER_LIMIT || (slot >= SLOT_LIMIT && slot <= WARPS_THAT_FIT) ||
                    slot == THEORETICAL_PERCENT;
    p->varies |= (slot <= TOTAL_SMEM || is_limit) && parse_figure(least) != parse_figure(most);
    occplan_profile_set(p, name, unit, is_limit ? least : slot >= WAVES ? average : most);
}

void occplan_profile_set_capability(profile *p, const char *text)
{
    int64_t major = 0;
    int64_t minor = 0;
    if (!occplan_accept_number(&text, false, &major))
        return;
    /* A spreadsheet saves 9.0 as 9. */
    if (*text == '.' || *text == ',')
        occplan_accept_number(&(const char *){text + 1}, false, &minor);
    store(p, MAJOR, major);
    store(p, MINOR, minor);
}

occplan_dim3 occplan_profile_dims(const char *text)
{
    int64_t dims[3] = {0};
    for (size_t i = 0; i < 3; i++)
        if (!occplan_accept(&text, i ? "," : "(") ||
            !occplan_accept_number(&text, false, &dims[i]) || dims[i] > UINT32_MAX)
            return (occplan_dim3){0, 0, 0};
    return (occplan_dim3){(uint32_t)dims[0], (uint32_t)dims[1], (uint32_t)dims[2]};
}

static uint32_t dimension(const profile *p, metric slot)
{
    return (uint32_t)CLAMP(value_of(p, slot), 0, UINT32_MAX);
}

/* The total includes the reserve, which came with 8.0. */
static void split_total(const profile *p, occplan_kernel *kernel)
{
    int64_t total = value_of(p, TOTAL_SMEM);
    if (total < 0 || (kernel->smem >= 0 && kernel->static_smem >= 0))
        return;
    const char *arch = kernel->arch ? kernel->arch : p->kernels->assumed_arch;
    total -= !arch || g_ascii_strtoull(arch, NULL, 10) >= 8 ? DRIVER_RESERVE : 0;
    if (kernel->smem < 0)
        kernel->smem = MAX(total - MAX(kernel->static_smem, 0), 0);
    kernel->static_smem =
        kernel->static_smem < 0 ? MAX(total - kernel->smem, 0) : kernel->static_smem;
}

static void add_measurements(const profile *p, occplan_kernel *kernel)
{
    int64_t achieved = value_of(p, ACHIEVED_PERCENT);
    int64_t active = value_of(p, ACTIVE_CYCLES);
    int64_t elapsed = value_of(p, ELAPSED_CYCLES);
    /* Counters from different passes can give a little over 100%. */
    if (achieved > 0 && achieved <= 110000)
        kernel->achieved_occupancy = MIN((double)achieved / 1e5, 1);
    if (active > 0 && elapsed > 0 && (double)active <= 1.1 * (double)elapsed)
        kernel->sm_activity = MIN((double)active / (double)elapsed, 1);
    /* It prints two decimals, so 0 is anything below half a hundredth. */
    if (value_of(p, WAVES) >= 0)
        kernel->waves = (double)MAX(value_of(p, WAVES), 4) / 1e3;
    if (value_of(p, DURATION_US) > 0)
        kernel->duration_ns = value_of(p, DURATION_US);
}

/* The section Occupancy has the answer, though not the figures that it came from. */
static void take_stated_limits(const profile *p, occplan_kernel *kernel)
{
    static const struct {
        metric slot;
        occplan_resource resource;
        const char *name;
    } limits[] = {{REGS_LIMIT, OCCPLAN_REGISTERS, "registers"},
                  {SMEM_LIMIT, OCCPLAN_SHARED_MEMORY, "shared memory"},
                  {WARP_LIMIT, OCCPLAN_WARPS, "warps"},
                  {SLOT_LIMIT, OCCPLAN_BLOCKS, "block slots"},
                  {BARRIER_LIMIT, OCCPLAN_BARRIERS, "barriers"}};
    uint32_t blocks = UINT32_MAX;
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        uint32_t limit = dimension(p, limits[i].slot);
        if (!limit && limits[i].slot != BARRIER_LIMIT)
            return;
        blocks = limit ? MIN(blocks, limit) : blocks;
    }
    stated_residency *stated = &build_of(kernel)->stated;
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        /* The profiler caps the barrier limit at the block limit. */
        bool capped = limits[i].slot == BARRIER_LIMIT && blocks == dimension(p, SLOT_LIMIT);
        if (dimension(p, limits[i].slot) != blocks || capped)
            continue;
        stated->limiters |= 1U << limits[i].resource;
        g_string_append_printf(names, "%s%s", names->len ? " and " : "", limits[i].name);
    }
    stated->blocks_per_sm = blocks;
    stated->occupancy = MIN((double)dimension(p, THEORETICAL_PERCENT) / 1e5, 1);
    occplan_kernel_note(p->kernels, kernel, "The profiler gives %u block%s per SM, limited by %s.",
                        blocks, occplan_plural(blocks), names->str);
    uint32_t warps = dimension(p, WARPS_THAT_FIT);
    if (!kernel->threads.x && warps && warps % blocks == 0 && warps / blocks <= WARP_SIZE) {
        kernel->threads = (occplan_dim3){warps / blocks * WARP_SIZE, 1, 1};
        occplan_kernel_note(p->kernels, kernel, "Its blocks have %u warps, taken as %u threads.",
                            warps / blocks, kernel->threads.x);
    }
}

static void note_gaps(const profile *p, occplan_kernel *kernel)
{
    if (p->varies)
        occplan_kernel_note(p->kernels, kernel,
                            "The launches in this summary differ, and the largest figures are "
                            "taken. Profile without --print-summary to see each.");
    if (kernel->regs >= 0 && kernel->static_smem >= 0 && kernel->smem >= 0)
        return;
    if (kernel->regs < 0)
        take_stated_limits(p, kernel);
    build_of(kernel)->lacks_figures =
        build_of(kernel)->stated.blocks_per_sm ||
        (kernel->regs < 0 && kernel->static_smem < 0 && kernel->smem < 0);
    occplan_kernel_note(p->kernels, kernel,
                        "The profile lacks its registers or shared memory; they are in the "
                        "section LaunchStats.");
}

static void add_kernel(const profile *p)
{
    occplan_kernel *kernel = occplan_kernels_add(p->kernels, "ncu", p->name ? p->name : "");
    kernel->threads = p->threads.x ? p->threads : (occplan_dim3){dimension(p, BLOCK_SIZE), 1, 1};
    kernel->grid = p->grid.x ? p->grid : (occplan_dim3){dimension(p, GRID_SIZE), 1, 1};
    kernel->cluster =
        (occplan_dim3){dimension(p, CLUSTER_X), dimension(p, CLUSTER_Y), dimension(p, CLUSTER_Z)};
    if (!kernel->cluster.x && dimension(p, CLUSTER_SIZE)) {
        /* Its shape is not given, and must divide the grid's. */
        kernel->cluster = (occplan_dim3){dimension(p, CLUSTER_SIZE), 1, 1};
        kernel->grid =
            (occplan_dim3){(uint32_t)MIN(occplan_dim3_count(kernel->grid), UINT32_MAX), 1, 1};
    }
    kernel->regs = value_of(p, REGS);
    kernel->static_smem = value_of(p, STATIC_SMEM);
    kernel->smem = value_of(p, DYNAMIC_SMEM);
    kernel->barriers = value_of(p, BARRIERS);
    kernel->cluster_policy = value_of(p, POLICY);
    kernel->sms = value_of(p, SMS);
    kernel->gpu = p->gpu ? occplan_kernels_text(p->kernels, "%s", p->gpu) : NULL;
    occplan_kernel_set_target(p->kernels, kernel,
                              10 * (uint64_t)dimension(p, MAJOR) + dimension(p, MINOR), "");
    split_total(p, kernel);
    /* An average over unlike launches says nothing of the largest. */
    if (!p->varies)
        add_measurements(p, kernel);
    note_gaps(p, kernel);
    occplan_infer_causes(p->kernels, kernel, value_of(p, BARRIER_LIMIT), value_of(p, CARVEOUT));
}

static bool has_figures(const profile *p)
{
    return value_of(p, REGS) >= 0 || value_of(p, STATIC_SMEM) >= 0 ||
           value_of(p, DYNAMIC_SMEM) >= 0 || value_of(p, TOTAL_SMEM) >= 0 ||
           value_of(p, REGS_LIMIT) > 0;
}

static void leave_out(const profile *p, const char *why)
{
    if (p->kernels->findings->items->len < MOST_FINDINGS)
        occplan_findings_add(p->kernels->findings, CODE_INCOMPLETE_INPUT, OCCPLAN_CERTAIN,
                             "The profile%s%.200s %s", p->name ? " of " : "",
                             p->name ? p->name : "", why);
}

void occplan_profile_finish(profile *p)
{
    if (p->side_by_side)
        leave_out(p, "has several kernels side by side. Give one column, or ncu's own output.");
    else if (p->blank && !has_figures(p))
        leave_out(p, "holds no values, only n/a: the launch or the profiling failed. `occplan run "
                     "-- PROGRAM` shows whether CUDA refuses the launch, and why.");
    else if (p->name || has_figures(p))
        add_kernel(p);
    g_free(p->name);
    g_free(p->gpu);
    *p = (profile){.kernels = p->kernels};
}
