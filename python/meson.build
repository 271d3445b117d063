python_sources = files('convert.c')
extension_sources = {'core': files('core.c'), 'readers': files('readers.c')}
subdir('occplan')
