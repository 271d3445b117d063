# Shared libraries would double the command's start-up, and a GPU host may not have them.
outside_libraries = [math, demangler, cc.find_library('csv', static: get_option('self_contained'))]
outside_libraries += get_option('self_contained') ? cc.find_library('yajl_s', static: true) : dependency('yajl')
foreach name : ['glib-2.0', 'libzstd', 'liblz4']
  outside_libraries += dependency(name, static: get_option('self_contained'))
endforeach

# Of the many libraries that libarchive names, zip and tar need only these. Debian's takes Nettle.
unpackers = [dependency('libarchive')]
if get_option('self_contained')
  unpackers = []
  foreach name : ['archive', 'bz2', 'lzma', 'nettle']
    unpackers += cc.find_library(name, static: true, required: name != 'nettle')
  endforeach
endif

all_archives = [show_archive, answers_archive, code_archive, device_archive, readers_archive, core_archive]

occplan = executable(
  'occplan',
  calculator_sources,
  files(
    'cli/arguments.c',
    'cli/calculator.c',
    'cli/commands.c',
    'cli/help.c',
    'cli/main.c',
    'cli/options.c',
    'cli/output.c',
    'cli/written_files.c',
  ),
  licence_texts,
  include_directories: headers,
  link_with: [all_archives, recorder_archive],
  dependencies: [
    outside_libraries,
    device_libraries,
    unpackers,
    dependency('jansson', static: get_option('self_contained')),
    dependency('libdw', static: get_option('self_contained')),
    dependency('libelf', static: get_option('self_contained')),
    dependency('sqlite3', static: get_option('self_contained')),
    dependency('zlib', static: get_option('self_contained')),
  ],
  gnu_symbol_visibility: 'hidden',  # or our warn() would replace the C library's, for the driver too
  install: true,
)

if not wheel
  install_man('../docs/occplan.1')
  install_data(
    'cli/completion.bash',
    rename: 'occplan',
    install_dir: get_option('datadir') / 'bash-completion/completions',
  )
  install_data('../data/catalog.schema.json')
endif

shared_module(
  'trial_model',
  'matmul/trial_model.c',
  include_directories: headers,
  link_with: core_archive,
  dependencies: base,
  build_by_default: false,
)
