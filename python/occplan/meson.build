# pip installs the package. Any other build lays it out in the build folder, for the tests.
py = import('python').find_installation(pure: false, required: wheel)
if not py.found() or py.language_version().version_compare('<3.10')
  subdir_done()
endif
python_headers = py.dependency(required: wheel)
if not python_headers.found()
  subdir_done()
endif

# The static Jansson, libarchive, elfutils, SQLite and zlib of distributions cannot go into a shared object.
system_readers = []
foreach name : ['libarchive', 'libdw', 'libelf', 'sqlite3', 'zlib']
  system_readers += dependency(name)
endforeach
foreach name, libraries : {'core': device_libraries, 'readers': system_readers}
  sources = [extension_sources[name], python_sources]
  common = {
    'include_directories': headers,
    'link_with': all_archives,
    'dependencies': [outside_libraries, jansson, libraries, python_headers],
    'link_args': '-Wl,--exclude-libs,ALL',
  }
  if wheel
    py.extension_module('_' + name, sources, subdir: 'occplan', install: true, kwargs: common + {'limited_api': '3.10'})
  else
    # By hand, because the Meson of Debian 12 does not know the limited API.
    shared_module(
      '_' + name,
      sources,
      name_prefix: '',
      name_suffix: 'abi3.so',
      c_args: '-DPy_LIMITED_API=0x030a0000',
      kwargs: common,
    )
  endif
endforeach

modules = [
  '__init__.py',
  '_batch.py',
  '_check.py',
  '_compare.py',
  '_core.pyi',
  '_explain.py',
  '_gpu.py',
  '_launch.py',
  '_matmul.py',
  '_matmul_names.py',
  '_notebook.py',
  '_observe.py',
  '_plan.py',
  '_readers.pyi',
  '_record.py',
  '_search.py',
  '_tune.py',
  '_typing.py',
  'kernel_tuner.py',
  'py.typed',
]
if wheel
  py.install_sources(modules, subdir: 'occplan')
else
  custom_target(input: modules, output: modules, command: ['cp', '@INPUT@', '@OUTDIR@'], build_by_default: true)
endif
subdir('_compiled')
subdir('results')
subdir('triton')
