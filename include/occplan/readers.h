/* Kernels from build logs, profiles, recordings, error messages and binaries (pkg-config:
 * occplan-readers). */
#ifndef OCCPLAN_READERS_H
#define OCCPLAN_READERS_H

#include <occplan/occplan.h>

/* What an input says about one kernel on one target. A number is -1, a text NULL and a
 * dimension's x 0 when the input does not say. */
typedef struct occplan_kernel {
    const char *symbol; /* as the input has it; never NULL. See occplan_demangle */
    /* "ptxas", "nvlink", "cuobjdump", "ncu", "cubin", "triton", "error" or "ptx"; from a
     * recording, "run", "torch", "nsys" or "nvprof". */
    const char *format;
    const char *arch;   /* "9.0" */
    const char *target; /* "sm_90a" */
    const char *gpu;    /* the device's name */
    const char *note;   /* what else the user should know */
    int64_t regs;
    int64_t static_smem; /* without the driver's reserve */
    int64_t smem;
    int64_t barriers;
    int64_t tmem_columns;
    int64_t launch_bounds;
    int64_t carveout;       /* percent */
    int64_t cluster_policy; /* occplan_cluster_policy */
    int64_t stack_bytes, spill_bytes;
    int64_t sms;
    occplan_dim3 threads, grid, cluster;
    int64_t cooperative; /* 0 or 1 */
    int64_t launches;    /* in a recording, how many were like this one */
    double microseconds; /* their time on the GPU, added up */

    /* What a profiler measured, as for occplan_observation. */
    double achieved_occupancy, sm_activity, waves;
    int64_t duration_ns;
} occplan_kernel;

typedef struct occplan_kernels occplan_kernels;

/* Recognises a file, a Triton cache folder or "-" for standard input. `arch` ("9.0", or NULL) is
 * assumed where the input names none. A binary with nothing but PTX, or an error message without
 * figures, gives no kernels and a finding; other input without kernels is an error. For an .ncu-rep
 * file, it runs the ncu on the PATH. occplan(1) gives the limits on size. */
OCCPLAN_API occplan_status occplan_kernels_load(const char *path, const char *arch,
                                                occplan_kernels **kernels, occplan_error *error);

/* The same from memory. `origin` names the data in messages. */
OCCPLAN_API occplan_status occplan_kernels_parse(const void *data, size_t length,
                                                 const char *origin, const char *arch,
                                                 occplan_kernels **kernels, occplan_error *error);
OCCPLAN_API void occplan_kernels_free(occplan_kernels *kernels);

/* Each kernel in turn; NULL past the last. */
OCCPLAN_API const occplan_kernel *occplan_kernels_at(const occplan_kernels *kernels, size_t index);

/* Drops the kernels that this GPU would not run: those for other families, and older builds of one
 * that has a nearer. When none was built for it, all are kept and the result is false. */
OCCPLAN_API bool occplan_kernels_keep_runnable(occplan_kernels *kernels, const occplan_gpu *gpu);

/* What could not be read, and why. */
OCCPLAN_API const occplan_findings *occplan_kernels_findings(const occplan_kernels *kernels);

/* Sets the fields of `launch` that the kernel knows, and leaves the others. */
OCCPLAN_API void occplan_kernel_apply(const occplan_kernel *kernel, occplan_launch *launch);

/* The GPU that the input names, or else its architecture. `*gpu` is NULL when it names neither. */
OCCPLAN_API occplan_status occplan_kernel_gpu(const occplan_catalog *catalog,
                                              const occplan_kernel *kernel, occplan_gpu **gpu,
                                              occplan_error *error);

/* The C++ name, or a copy of a symbol that is not mangled. Free it with free(). */
OCCPLAN_API char *occplan_demangle(const char *symbol);

/* A GPU from a JSON file, as by occplan_gpu_load, or from the output of deviceQuery or
 * nvidia-smi, or PyTorch's device properties as printed. */
OCCPLAN_API occplan_status occplan_gpu_read(const occplan_catalog *catalog, const char *path,
                                            occplan_gpu **gpu, occplan_error *error);

#endif
