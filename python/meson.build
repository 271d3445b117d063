py = import('python').find_installation(pure: false)

# The static Jansson and libelf of distributions cannot go into a shared object.
extensions = {
  'core': [['../src/report/matmul_json.c'], device_libraries],
  'readers': [['../src/report/kernels_json.c'], dependency('libelf')],
}
foreach name, own : extensions
  py.extension_module(
    '_' + name,
    name + '.c',
    'convert.c',
    '../src/report/json.c',
    own[0],
    include_directories: headers,
    link_with: all_archives,
    dependencies: [outside_libraries, jansson, own[1]],
    link_args: '-Wl,--exclude-libs,ALL',
    limited_api: '3.11',
    subdir: 'occplan',
    install: true,
  )
endforeach

py.install_sources(
  'occplan/__init__.py',
  'occplan/_core.pyi',
  'occplan/_gpu.py',
  'occplan/_matmul.py',
  'occplan/_observe.py',
  'occplan/_plan.py',
  'occplan/_readers.pyi',
  'occplan/_record.py',
  'occplan/kernel_tuner.py',
  'occplan/py.typed',
  'occplan/triton.py',
  subdir: 'occplan',
)
