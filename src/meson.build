base = [glib, jansson, math]
# The static archives take only the headers, so that each program chooses how to link the rest.
base_headers = [
  glib.partial_dependency(compile_args: true, includes: true),
  jansson.partial_dependency(compile_args: true, includes: true),
]
archive = {'include_directories': headers, 'gnu_symbol_visibility': 'hidden', 'pic': true}
version_script = meson.current_source_dir() / 'occplan.map'
shared = {
  'version': meson.project_version(),
  'link_args': '-Wl,--version-script=' + version_script,
  'link_depends': version_script,
  'install': true,
}

support = static_library(
  'occplan-support',
  files(
    'support/csv.c',
    'support/error.c',
    'support/findings.c',
    'support/json.c',
    'support/launch_text.c',
    'support/number.c',
    'support/statistics.c',
    'support/text.c',
  ),
  dependencies: base_headers,
  kwargs: archive,
)

tables = custom_target(
  input: ['../data/architectures.json', '../data/gpus.json', '../data/matmul_model.json'],
  output: 'tables.c',
  command: [python, files('../tools/compile_tables.py'), '@INPUT@', '@OUTPUT@'],
)

core_archive = static_library(
  'occplan',
  tables,
  files(
    'catalog/arch_json.c',
    'catalog/catalog.c',
    'catalog/catalog_file.c',
    'catalog/gpu.c',
    'catalog/gpu_json.c',
    'explain/causes.c',
    'explain/contention.c',
    'explain/explain.c',
    'explain/from_count.c',
    'explain/from_timings.c',
    'explain/from_trace.c',
    'explain/resources.c',
    'explain/timings.c',
    'explain/timings_file.c',
    'matmul/instruction.c',
    'matmul/kernel.c',
    'matmul/nearest.c',
    'matmul/plan.c',
    'matmul/rank.c',
    'matmul/request.c',
    'matmul/timing.c',
    'matmul/triton.c',
    'model/batch.c',
    'model/corun.c',
    'model/corun_findings.c',
    'model/finding.c',
    'model/fit.c',
    'model/fit_avx2.c',
    'model/fit_avx512.c',
    'model/gains.c',
    'model/grid.c',
    'model/lane_tables.c',
    'model/launch.c',
    'model/plan.c',
    'model/refusals.c',
    'model/remarks.c',
    'model/residency.c',
    'model/search.c',
    'trace/summary.c',
    'trace/trace.c',
    'trace/trace_file.c',
  ),
  objects: support.extract_all_objects(recursive: false),
  dependencies: base_headers,
  install: not wheel,
  kwargs: archive,
)

if have_cuda
  device_sources = [
    embedded_kernels,
    files(
      'device/groups.c',
      'device/launcher.c',
      'device/pipes.c',
      'device/probe.c',
      'device/probe_source.c',
      'device/query.c',
      'device/session.c',
      'device/workload.c',
    ),
  ]
  device_headers = [cuda_headers]
  device_libraries = [cudart, cudart_system_libraries]
else
  device_sources = files('device/absent.c')
  device_headers = []
  device_libraries = []
endif
device_archive = static_library(
  'occplan-device',
  device_sources,
  dependencies: [base_headers, device_headers],
  install: not wheel,
  kwargs: archive,
)

reader_libraries = [dependency('libelf'), dependency('libzstd'), dependency('liblz4')]
demangler = cc.find_library('iberty', static: true, has_headers: 'libiberty/demangle.h')
reader_headers = []
foreach library : reader_libraries
  reader_headers += library.partial_dependency(compile_args: true, includes: true)
endforeach
readers_archive = static_library(
  'occplan-readers',
  files(
    'readers/binary.c',
    'readers/compiler_text.c',
    'readers/cubin.c',
    'readers/cuobjdump_text.c',
    'readers/device_query.c',
    'readers/elf_file.c',
    'readers/error_text.c',
    'readers/fatbin.c',
    'readers/kernels.c',
    'readers/load.c',
    'readers/profile.c',
    'readers/profile_csv.c',
    'readers/profile_text.c',
    'readers/runnable.c',
    'readers/text.c',
    'readers/triton_cache.c',
    'readers/unpack.c',
  ),
  dependencies: [base_headers, reader_headers],
  install: not wheel,
  kwargs: archive,
)

if wheel
  subdir_done()
endif

core_library = shared_library('occplan', link_whole: core_archive, dependencies: base, kwargs: shared)
pkgconfig.generate(
  core_library,
  description: 'How many blocks of a CUDA kernel run at once, why not more, and what to change',
  requires_private: ['glib-2.0', 'jansson'],
  libraries_private: math,
)
occplan_dep = declare_dependency(link_with: core_library, include_directories: public_headers)
meson.override_dependency('occplan', occplan_dep)

extras = {
  'readers': {
    'description': 'Kernels from logs, profiles and binaries',
    'archive': readers_archive,
    'dependencies': [reader_libraries, demangler],
    'requires': ['libelf', 'libzstd', 'liblz4'],
    'flags': ['-liberty'],
  },
  'device': {
    'description': 'Probes that confirm a plan on a live GPU',
    'archive': device_archive,
    'dependencies': device_libraries,
    'requires': [],
    'flags': have_cuda ? ['-L' + cuda_library_dir, '-lcudart_static', '-ldl', '-lrt', '-pthread'] : [],
  },
}
foreach name, extra : extras
  library = shared_library(
    'occplan-' + name,
    link_whole: extra['archive'],
    link_with: [core_library, support],
    dependencies: [base, extra['dependencies']],
    kwargs: shared,
  )
  pkgconfig.generate(
    library,
    description: extra['description'],
    requires: core_library,
    requires_private: extra['requires'],
    libraries_private: extra['flags'],
  )
  meson.override_dependency(
    'occplan-' + name,
    declare_dependency(link_with: library, dependencies: occplan_dep),
  )
endforeach
