package_dir = get_option('libdir') / 'cmake/occplan'
steps = []
foreach part : package_dir.split('/')
  steps += '..'
endforeach
places = {
  'version': meson.project_version(),
  'up_to_prefix': '/'.join(steps),
  'bindir': get_option('bindir'),
  'includedir': get_option('includedir'),
}
foreach name : ['occplanConfig.cmake', 'occplanConfigVersion.cmake']
  configure_file(input: name + '.in', output: name, configuration: places, install_dir: package_dir)
endforeach
