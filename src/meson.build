base = [glib, jansson, csv, math]
# The static archives take only the headers, so that each program chooses how to link the rest.
base_headers = [
  glib.partial_dependency(compile_args: true, includes: true),
  jansson.partial_dependency(compile_args: true, includes: true),
]
archive = {'include_directories': headers, 'gnu_symbol_visibility': 'hidden', 'pic': true}

tables = custom_target(
  input: ['../data/architectures.json', '../data/gpus.json', '../data/matmul_model.json'],
  output: 'tables.c',
  command: [python, files('../tools/build/compile_tables.py'), '@INPUT@', '@OUTPUT@'],
)

core_archive = static_library(
  'occplan',
  tables,
  files(
    'model/batch.c',
    'model/corun.c',
    'model/fit.c',
    'model/fit_avx2.c',
    'model/fit_avx512.c',
    'model/fit_neon.c',
    'model/gains.c',
    'model/grid.c',
    'model/lane_tables.c',
    'model/residency.c',
    'model/search.c',
    'support/csv.c',
    'support/csv_header.c',
    'support/csv_rows.c',
    'support/csv_units.c',
    'support/draft.c',
    'support/error.c',
    'support/file.c',
    'support/guard.c',
    'support/json.c',
    'support/kernel_library.c',
    'support/names.c',
    'support/number.c',
    'support/statistics.c',
    'support/text.c',
    'catalog/abilities.c',
    'catalog/arch_json.c',
    'catalog/catalog.c',
    'catalog/catalog_file.c',
    'catalog/gpu.c',
    'catalog/gpu_json.c',
    'catalog/gpu_names.c',
    'launch/flags.c',
    'launch/launch.c',
    'launch/writing.c',
    'advice/block_rate.c',
    'advice/corun.c',
    'advice/failure.c',
    'advice/evidence.c',
    'advice/finding.c',
    'advice/findings.c',
    'advice/gains.c',
    'advice/plan.c',
    'advice/questions.c',
    'advice/refusals.c',
    'advice/remarks.c',
    'advice/tries.c',
    'matmul/caveat.c',
    'matmul/instruction.c',
    'matmul/kernel.c',
    'matmul/nearest.c',
    'matmul/plan.c',
    'matmul/rank.c',
    'matmul/request.c',
    'matmul/settings.c',
    'matmul/shortlist.c',
    'matmul/step.c',
    'matmul/styles/cutlass2.c',
    'matmul/styles/cutlass3.c',
    'matmul/styles/triton.c',
    'matmul/styles/triton_memory.c',
    'matmul/styles/wmma.c',
    'matmul/tables.c',
    'matmul/timing.c',
    'matmul/traffic.c',
    'search/belief.c',
    'search/search.c',
    'search/traits.c',
    'trace/summary.c',
    'trace/trace.c',
    'trace/trace_file.c',
    'explain/block_times.c',
    'explain/causes.c',
    'explain/contention.c',
    'explain/distortion.c',
    'explain/explain.c',
    'explain/from_count.c',
    'explain/from_profile.c',
    'explain/from_timings.c',
    'explain/from_trace.c',
    'explain/idle.c',
    'explain/memory.c',
    'explain/pause.c',
    'explain/resources.c',
    'explain/shares.c',
    'explain/slots.c',
    'explain/streams.c',
    'explain/tenancy.c',
    'explain/timings.c',
    'explain/timings_file.c',
  ),
  dependencies: base_headers,
  install: not wheel,
  kwargs: archive,
)

if have_cuda
  device_sources = [
    embedded_kernels,
    files(
      'device/block_rate.c',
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
  files('device/ask.c'),
  dependencies: [base_headers, device_headers],
  install: not wheel,
  kwargs: archive,
)

subdir('answers')

reader_packages = ['libelf', 'libzstd', 'liblz4', 'yajl', 'zlib', 'sqlite3']
# Apart, because to link all of libarchive, as pkg-config would, takes libxml2 and more.
reader_libraries = [dependency('libarchive')]
foreach name : reader_packages
  reader_libraries += dependency(name)
endforeach
demangler = cc.find_library('iberty', static: true, has_headers: 'libiberty/demangle.h')
reader_headers = []
foreach library : reader_libraries
  reader_headers += library.partial_dependency(compile_args: true, includes: true)
endforeach
readers_archive = static_library(
  'occplan-readers',
  files(
    'readers/binaries/binary.c',
    'readers/binaries/body.c',
    'readers/binaries/cubin.c',
    'readers/binaries/cubin_code.c',
    'readers/binaries/elf_file.c',
    'readers/binaries/fatbin.c',
    'readers/binaries/host_scan.c',
    'readers/binaries/program.c',
    'readers/binaries/ptx.c',
    'readers/binaries/ptx_code.c',
    'readers/binaries/sass.c',
    'readers/binaries/sass_steps.c',
    'readers/binaries/spills.c',
    'readers/binaries/tile_ir.c',
    'readers/binaries/totals.c',
    'readers/binaries/triton_cache.c',
    'readers/cursor.c',
    'readers/device_query.c',
    'readers/drivers.c',
    'readers/formats.c',
    'readers/gzip.c',
    'readers/images.c',
    'readers/inference.c',
    'readers/json_stream.c',
    'readers/kernel_names.c',
    'readers/kernels.c',
    'readers/logs/callers.c',
    'readers/logs/clean.c',
    'readers/logs/compiler.c',
    'readers/logs/cues.c',
    'readers/logs/cuobjdump.c',
    'readers/logs/diagnose_drivers.c',
    'readers/logs/diagnose_images.c',
    'readers/logs/diagnose_launch.c',
    'readers/logs/diagnose_memory.c',
    'readers/logs/diagnose_stubs.c',
    'readers/logs/diagnose_targets.c',
    'readers/logs/diagnosis.c',
    'readers/logs/errors.c',
    'readers/logs/failed_build.c',
    'readers/logs/log.c',
    'readers/logs/matching.c',
    'readers/logs/messages.c',
    'readers/logs/paste.c',
    'readers/logs/paste_lists.c',
    'readers/logs/sieve.c',
    'readers/logs/warnings.c',
    'readers/notebook.c',
    'readers/nvidia_smi.c',
    'readers/packages/archive.c',
    'readers/packages/folder.c',
    'readers/packages/members.c',
    'readers/packages/unpack.c',
    'readers/profiles/csv.c',
    'readers/profiles/page.c',
    'readers/profiles/profile.c',
    'readers/profiles/report_file.c',
    'readers/scan.c',
    'readers/stream.c',
    'readers/target_lists.c',
    'readers/targets.c',
    'readers/time/account.c',
    'readers/time/account_json.c',
    'readers/time/accountant.c',
    'readers/time/timeline.c',
    'readers/time/waiting.c',
    'readers/time/walk.c',
    'readers/time/window.c',
    'readers/timelines/nsys.c',
    'readers/timelines/nsys_events.c',
    'readers/timelines/run_file.c',
    'readers/timelines/table_row.c',
    'readers/timelines/tables.c',
    'readers/timelines/tally.c',
    'readers/timelines/trace_contents.c',
    'readers/timelines/trace_events.c',
  ),
  library_answers,
  dependencies: [base_headers, reader_headers],
  install: not wheel,
  kwargs: archive,
)

if not libraries_only
  code_archive = static_library(
    'occplan-code',
    files('code/freedom.c', 'code/loops.c', 'code/ptx_edit.c', 'code/ptxas.c', 'code/spill_sites.c'),
    dependencies: [base_headers, dependency('libdw', version: '>=0.186').partial_dependency(compile_args: true, includes: true)],
    build_by_default: false,
    kwargs: archive,
  )
  subdir('recorder')
  subdir('show')
endif
if wheel
  subdir_done()
endif

shared = {}
foreach name : ['occplan', 'occplan-readers', 'occplan-device']
  script = meson.current_source_dir() / 'exports' / name + '.map'
  shared += {
    name: {
      'version': meson.project_version(),
      'link_args': '-Wl,--version-script=' + script,
      'link_depends': script,
      'include_directories': public_headers,  # for the Cflags of NAME-uninstalled.pc
      'install': true,
    },
  }
endforeach

core_library = shared_library('occplan', link_whole: core_archive, dependencies: base, kwargs: shared['occplan'])
pkgconfig.generate(
  core_library,
  description: 'How many blocks of a CUDA kernel run at once, why not more, and what to change',
  requires_private: ['glib-2.0', 'jansson'],
  libraries_private: [math, '-lcsv'],
)
occplan_dep = declare_dependency(link_with: core_library, include_directories: public_headers)
meson.override_dependency('occplan', occplan_dep)

extras = {
  'readers': {
    'description': 'Kernels from logs, profiles and binaries, and checks of them',
    'archive': readers_archive,
    'dependencies': [reader_libraries, demangler],
    'requires': reader_packages,
    'flags': ['-liberty', '-larchive'],
  },
  'device': {
    'description': 'Probes that confirm a plan on a live GPU',
    'archive': device_archive,
    'dependencies': device_libraries,
    'requires': [],
    'flags': have_cuda ? ['-L' + cuda_library_dir, '-lcudart_static', '-ldl', '-lrt', '-pthread'] : [],
  },
}
extra_deps = {}
foreach name, extra : extras
  library = shared_library(
    'occplan-' + name,
    link_whole: extra['archive'],
    # The archive gives it the internals that the core library does not export.
    link_with: [core_library, core_archive],
    dependencies: [base, extra['dependencies']],
    kwargs: shared['occplan-' + name],
  )
  pkgconfig.generate(
    library,
    description: extra['description'],
    requires: core_library,
    requires_private: extra['requires'],
    libraries_private: extra['flags'],
  )
  extra_deps += {name: declare_dependency(link_with: library, dependencies: occplan_dep)}
  meson.override_dependency('occplan-' + name, extra_deps[name])
endforeach
