py = import('python').find_installation(pure: false)

py.extension_module(
  '_core',
  'convert.c',
  'core.c',
  json_report,
  include_directories: headers,
  link_with: all_archives,
  dependencies: outside_libraries,
  link_args: '-Wl,--exclude-libs,ALL',
  limited_api: '3.11',
  subdir: 'occplan',
  install: true,
)

py.install_sources(
  'occplan/__init__.py',
  'occplan/_core.pyi',
  'occplan/_gpu.py',
  'occplan/_matmul.py',
  'occplan/_observe.py',
  'occplan/_plan.py',
  'occplan/_record.py',
  'occplan/kernel_tuner.py',
  'occplan/py.typed',
  'occplan/triton.py',
  subdir: 'occplan',
)
