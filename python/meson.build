python_sources = files('convert.c', 'view.c')
extension_sources = {
  'core': files('answers.c', 'batch.c', 'core.c', 'gpu.c', 'search.c'),
  'readers': files('readers.c'),
}
subdir('occplan')
