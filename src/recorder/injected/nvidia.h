/* The few numbers and layouts of NVIDIA's tool interfaces that the recorder relies on. Toolkits
 * often come without those headers. tests/gather/test_nvidia_layouts.py holds this file equal to
 * them. */
#ifndef OCCPLAN_RECORDER_INJECTED_NVIDIA_H
#define OCCPLAN_RECORDER_INJECTED_NVIDIA_H

#include <stddef.h>
#include <stdint.h>

/* CUPTI and the Compute Sanitizer number and describe calls alike. */
enum {
    DOMAIN_DRIVER = 1,
    DOMAIN_RUNTIME = 2,
    SITE_ENTER = 0
};

typedef struct {
    uint32_t site;
    const char *name;
    const void *arguments;
    const int *result;
    const char *symbol;
} api_call;

typedef struct {
    api_call api;
    uint64_t unused[2];
    uint64_t *kept; /* from a call's start to its end */
    uint32_t correlation;
} cupti_call;

typedef void (*api_callback)(void *user, uint32_t domain, uint32_t id, const void *data);

typedef struct {
    uint32_t grid[3], threads[3];
} launch_shape;

typedef struct {
    uint32_t id;
    _Alignas(8) int32_t value[16];
} launch_attribute;

typedef struct {
    void *function;
    launch_shape shape;
    uint32_t smem;
    void *stream;
    void **arguments;
    void **extra; /* which a cooperative launch lacks */
} driver_launch;

typedef struct {
    launch_shape shape;
    uint32_t smem;
    void *stream;
    const launch_attribute *attributes;
    uint32_t attribute_count;
} driver_config;

typedef struct {
    void *stub;
    launch_shape shape;
    void **arguments;
    size_t smem;
} runtime_launch;

typedef struct {
    launch_shape shape;
    size_t smem;
    void *stream;
    const launch_attribute *attributes;
    uint32_t attribute_count;
} runtime_config;

typedef struct {
    const void *config;
    void *function;
    void **arguments;
    void **extra; /* which the runtime's lacks */
} configured_launch;

typedef struct {
    void *before[4];
    const driver_launch *node; /* which has no stream */
} added_node;

typedef struct {
    int32_t type, unused[3];
    driver_launch kernel; /* which has no stream; without a function, `extra` is its CUkernel */
} any_node;

typedef struct {
    void *before[4];
    const any_node *node, *node_after_edges;
} added_any_node;

typedef struct {
    void *function;
    int32_t attribute, value;
} function_setting;

typedef struct {
    int32_t attribute, value;
    void *kernel;
} kernel_setting;

typedef struct {
    const uint64_t *address;
    size_t size;
} allocation;

typedef struct {
    const uint64_t *address;
    const size_t *pitch;
    size_t width, height;
} pitched_allocation;

typedef struct {
    uint64_t address;
    size_t size;
} mapping;

/* A module or a library from an image or a path; or a part of one, from its handle. */
typedef struct {
    void *const *handle;
    void *source;
} loading_call;

typedef struct {
    uint32_t id;
    size_t size;
    const char *cubin;
} module_resource;

typedef struct {
    void *context, *stream;
    const module_resource *module;
} resource_event;

typedef struct {
    int32_t type, id;
} memory_location;

typedef struct {
    int32_t type, handle_types;
    memory_location location;
    uint64_t unused[2];
} memory_properties;

typedef struct {
    memory_location location;
    int32_t flags;
} memory_access;

enum {
    ALLOCATION_PINNED = 1,
    LOCATION_DEVICE = 1,
    LOCATION_HOST_NODE = 3,
    ACCESS_READ_WRITE = 3,
    DEVICE_L2_BYTES = 38,
    MODULE_LOADED = 6,
    POINTER_MANAGED = 8,
    POINTER_MAPPED = 13,
    LIMIT_STACK = 0,
    LAUNCH_ARGUMENT_BUFFER = 1
};

enum {
    LAUNCH_COOPERATIVE = 2,
    LAUNCH_CLUSTER = 4,
    LAUNCH_CLUSTER_POLICY = 5,
    LAUNCH_CARVEOUT = 14
};

enum {
    FUNCTION_MAX_THREADS = 0,
    FUNCTION_STATIC_SMEM = 1,
    FUNCTION_LOCAL_BYTES = 3,
    FUNCTION_REGS = 4,
    FUNCTION_MAX_SMEM = 8,
    FUNCTION_CARVEOUT = 9,
    FUNCTION_CLUSTER_X = 11, /* y and z follow */
    FUNCTION_LARGE_CLUSTERS = 14,
    FUNCTION_CLUSTER_POLICY = 15
};

enum {
    DEVICE_SMS = 16,
    DEVICE_MAJOR = 75,
    DEVICE_MINOR = 76,
    NODE_OF_KERNEL = 0,
    STREAM_PER_THREAD = 2,
    ERROR_INVALID_HANDLE = 400,
    ERROR_CAPTURE_INVALIDATED = 901
};

/* Every CUPTI from 12.0 on begins its record of a kernel like this. */
typedef struct {
    uint32_t kind;
    uint8_t cache_config; /* the lower half is what was asked for */
    uint8_t unused_1;
    uint16_t regs;
    uint64_t unused_2, start, end, unused_3;
    uint32_t device, unused_4[2];
    launch_shape shape;
    int32_t static_smem;
    uint32_t smem;
    uint32_t unused_5[2], correlation;
    uint64_t grid_id;
    const char *symbol;
    uint64_t unused_6[3];
    uint8_t launch_type, has_carveout, carveout, unused_7;
    int32_t executed_carveout;
    uint64_t graph_node;
    uint64_t unused_8[3];
    uint32_t cluster[3];
    int32_t cluster_policy;
    uint32_t unused_9[3];
    int32_t active_clusters;
} kernel_record;

/* And those of a copy or a memset like this. */
typedef struct {
    uint32_t kind;
    uint8_t direction; /* of a copy */
    uint64_t bytes, start, end;
    uint32_t device, unused_1[2], correlation;
    uint32_t unused_2[3], peer_correlation; /* which a copy between GPUs has instead */
} copy_record;

enum {
    RECORD_COPY = 1,
    RECORD_MEMSET = 2,
    RECORD_CONCURRENT_KERNEL = 10,
    RECORD_PEER_COPY = 22,
    COPY_DEVICE_TO_HOST = 2,
    LAUNCH_TYPE_COOPERATIVE = 1,
    FLUSH_FORCED = 1,
    CUPTI_HAS_A_SUBSCRIBER = 39
};

typedef struct {
    void *context, *stream, *stream_handle, *module, *function;
    const char *symbol;
    launch_shape shape;
    uint32_t cluster[3];
    uint64_t grid_id;
    void *handle;
} sanitizer_launch;

enum {
    DOMAIN_RESOURCE = 3,
    DOMAIN_LAUNCH = 5,
    LAUNCH_BEGINS = 1,
    LAUNCH_ENDS = 3,
    AT_BLOCK_ENTER = 1,
    AT_BLOCK_EXIT = 2
};

#endif
