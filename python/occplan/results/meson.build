# The types of the results follow from their declarations. Only the command has those of commands.c.
custom_target(
  input: value_sources,
  output: ['__init__.py', 'kernels.py', 'matmuls.py', 'observations.py', 'plans.py', 'times.py', 'tunings.py'],
  command: [python, files('../../../tools/build/results.py'), '@OUTPUT@'],
  depend_files: files('../../../src/show/values/values.h', '../../../tools/build/declarations.py'),
  build_by_default: true,
  install: wheel,
  install_dir: py.get_install_dir() / 'occplan/results',
)
