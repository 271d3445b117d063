foreach name : ['plan', 'autotune', 'search']
  executable(name, '../examples' / name + '.c', dependencies: occplan_dep)
endforeach

foreach name : ['check', 'recording']
  executable(name, '../examples' / name + '.c', dependencies: extra_deps['readers'])
endforeach

executable(
  'code_facts',
  'gather/code_facts.c',
  include_directories: headers,
  link_with: [readers_archive, core_archive],
  dependencies: [base, reader_libraries, demangler],
)

if get_option('fuzzers')
  executable(
    'fuzz',
    'fuzz/fuzz.c',
    include_directories: headers,
    link_with: [readers_archive, core_archive],
    dependencies: [base, reader_libraries, demangler],
    link_args: '-fsanitize=fuzzer',
  )
endif

# The command, with a synthetic GPU in the place of the CUDA runtime.
if have_cuda
  executable(
    'occplan_on_mock',
    'mocks/runtime.c',
    objects: occplan.extract_all_objects(recursive: false),
    include_directories: headers,
    link_with: [recorder_archive, all_archives],
    dependencies: [base, reader_libraries, dependency('libdw'), demangler, cuda_headers],
  )
endif

shown = {'timeout': 300}
if meson.version().version_compare('>=0.62')
  shown += {'verbose': true}
endif

# NVIDIA's header is an oracle only. Those before CUDA 13 know fewer chips and rules.
nvidia_header = []
if have_cuda and cc.has_header_symbol('cuda_occupancy.h', 'OCC_LIMIT_VIRTUAL_RESOURCES', dependencies: cuda_headers)
  nvidia_header = [cuda_headers, declare_dependency(compile_args: '-DHAVE_NVIDIA_HEADER')]
  library_benchmark = executable(
    'bench_library',
    'bench/library.c',
    include_directories: headers,
    dependencies: [occplan_dep, glib, nvidia_header],
    override_options: 'optimization=3',
  )
  benchmark('library', library_benchmark, args: ['titan-rtx', 'a100', 'h100'], kwargs: shown)
endif
benchmark(
  'command',
  python,
  args: [files('bench/command.py'), occplan, executable('empty', 'bench/empty.c')],
  kwargs: shown,
)
benchmark('check', python, args: [files('bench/check.py'), occplan], kwargs: shown)

benchmark('timeline', python, args: [files('bench/timeline.py'), occplan], kwargs: shown)

cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif
foreach name : ['advice', 'api', 'fit', 'header', 'readers']
  program = executable(
    'test_' + name,
    'core/test_@0@.c'.format(name),
    include_directories: headers,
    link_with: [readers_archive, core_archive],
    dependencies: [base, reader_libraries, demangler, cmocka, dependency('threads'), nvidia_header],
  )
  test(name, program, timeout: 900)
endforeach

if get_option('newest_headers') != ''
  program = executable(
    'test_newest_header',
    'core/test_header.c',
    include_directories: headers,
    c_args: ['-isystem', get_option('newest_headers'), '-DHAVE_NVIDIA_HEADER', '-DNEWEST_HEADER'],
    link_with: core_archive,
    dependencies: [base, cmocka, dependency('threads')],
  )
  test('newest header', program, timeout: 900)
endif
