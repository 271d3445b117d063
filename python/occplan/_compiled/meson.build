modules = ['__init__.py', 'driver.py', 'facts.py', 'libraries.py', 'resolving.py']
if wheel
  py.install_sources(modules, subdir: 'occplan/_compiled')
else
  custom_target(input: modules, output: modules, command: ['cp', '@INPUT@', '@OUTDIR@'], build_by_default: true)
endif
