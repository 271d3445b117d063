modules = [
  '__init__.py',
  '_autotune.py',
  '_call.py',
  '_cells.py',
  '_check.py',
  '_compiler.py',
  '_live.py',
  '_matmul.py',
  '_matmul_kernel.py',
  '_nearest.py',
  '_progress.py',
  '_ranking.py',
  '_report.py',
  '_stand_in.py',
  '_trials.py',
  '_tuner.py',
  '_tuning.py',
  '_watch.py',
  '_workers.py',
]
if wheel
  py.install_sources(modules, subdir: 'occplan/triton')
else
  custom_target(input: modules, output: modules, command: ['cp', '@INPUT@', '@OUTDIR@'], build_by_default: true)
endif
