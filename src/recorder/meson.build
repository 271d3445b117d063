# It goes into other people's programs, which are not built with our sanitizers.
unsanitized = '-fno-sanitize=all'
injected = shared_library(
  'occplan-recorder',
  files(
    'injected/calls.c',
    'injected/driver.c',
    'injected/imports.c',
    'injected/journal.c',
    'injected/libraries.c',
    'injected/start.c',
    'injected/timing.c',
    'injected/tracing.c',
  ),
  include_directories: headers,
  dependencies: [demangler, dependency('threads'), cc.find_library('dl')],
  gnu_symbol_visibility: 'hidden',
  c_args: unsanitized,
  link_args: [unsanitized, '-Wl,--exclude-libs,ALL', '-Wl,-z,nodelete', '-s'],
  override_options: 'b_sanitize=none',
)

recorder_archive = static_library(
  'occplan-run',
  files('collect.c', 'guest.c', 'run.c', 'stubs.c'),
  custom_target(input: injected, output: 'recorder_library.c', command: [embed, 'occplan_recorder_library', '@OUTPUT@']),
  embedded_patches,
  c_args: have_cuda ? '-DOCCPLAN_HAS_PATCHES' : [],
  dependencies: [base_headers, reader_headers],
  build_by_default: false,
  kwargs: archive,
)
