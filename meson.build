project(
  'occplan',
  'c',
  version: '0.3.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=release'],
)

cc = meson.get_compiler('c')
python = find_program('python3')
pkgconfig = import('pkgconfig')

# A wheel holds the extension and the command, and nothing of the C installation.
wheel = get_option('python')
libraries_only = meson.is_subproject()

add_project_arguments(
  '-DOCCPLAN_VERSION="@0@"'.format(meson.project_version()),
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68',
  '-D_GNU_SOURCE',
  cc.get_supported_arguments('-Wshadow', '-Wformat=2', '-Wvla', '-ffp-contract=off', '-fno-math-errno'),
  language: 'c',
)

public_headers = include_directories('include')
headers = [public_headers, include_directories('src', 'kernels')]
math = cc.find_library('m', required: false)
glib = dependency('glib-2.0', version: '>=2.68')
jansson = dependency('jansson', version: '>=2.12')
csv = cc.find_library('csv', has_headers: 'csv.h')

subdir('kernels')
subdir('licenses')
subdir('src')
if not wheel
  install_subdir('include/occplan', install_dir: get_option('includedir'))
endif
if not libraries_only
  subdir('web')
  subdir('tools')
  if not wheel
    subdir('cmake')
  endif
  if wheel or get_option('tests').allowed()
    subdir('python')
  endif
  if not wheel and get_option('tests').allowed()
    subdir('tests')
  endif
endif
