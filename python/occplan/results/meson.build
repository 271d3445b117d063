modules = ['__init__.py', 'kernels.py', 'matmuls.py', 'observations.py', 'plans.py']
if wheel
  py.install_sources(modules, subdir: 'occplan/results')
else
  custom_target(input: modules, output: modules, command: ['cp', '@INPUT@', '@OUTDIR@'], build_by_default: true)
endif
