# Shared libraries would double the command's start-up, and a GPU host may not have them.
outside_libraries = [math, demangler, cc.find_library('csv', static: get_option('self_contained'))]
outside_libraries += get_option('self_contained') ? cc.find_library('yajl_s', static: true) : dependency('yajl')
foreach name : ['glib-2.0', 'libzstd', 'liblz4']
  outside_libraries += dependency(name, static: get_option('self_contained'))
endforeach

page_style = custom_target(
  input: '../src/show/document/page.css',
  output: 'page_css.c',
  command: [python, files('build/embed.py'), '@INPUT@', 'report_page_css', '@OUTPUT@'],
)
fragment_style = custom_target(
  input: '../src/show/document/fragment.css',
  output: 'fragment_css.c',
  command: [python, files('build/embed.py'), '@INPUT@', 'report_fragment_css', '@OUTPUT@'],
)

# Python shows the same reports in a notebook.
report_archive = static_library(
  'occplan-report',
  page_style,
  fragment_style,
  files(
    '../src/show/document/chart.c',
    '../src/show/reports/check.c',
    '../src/show/document/document.c',
    '../src/show/reports/figure_curves.c',
    '../src/show/reports/figure_sm_map.c',
    '../src/show/reports/figure_timeline.c',
    '../src/show/document/fragment.c',
    '../src/show/reports/gates.c',
    '../src/show/reports/kernels.c',
    '../src/show/reports/matmul.c',
    '../src/show/reports/matrix.c',
    '../src/show/reports/observed.c',
    '../src/show/reports/phrases.c',
    '../src/show/reports/pipes.c',
    '../src/show/reports/plan.c',
    '../src/show/reports/plan_resources.c',
    '../src/show/reports/profiled.c',
    '../src/show/reports/recording.c',
    '../src/show/document/render_html.c',
    '../src/show/document/render_markdown.c',
    '../src/show/document/render_text.c',
    '../src/show/reports/short_names.c',
    '../src/show/reports/slot_use.c',
    '../src/show/reports/sweep.c',
    '../src/show/reports/usage_rows.c',
    '../src/show/reports/verify.c',
  ),
  dependencies: base_headers,
  build_by_default: false,
  kwargs: archive + {'include_directories': [headers, include_directories('cli')]},
)
all_archives = [report_archive, json_archive, device_archive, readers_archive, core_archive]

occplan = executable(
  'occplan',
  calculator_sources,
  files(
    'cli/arguments.c',
    'cli/batch_rows.c',
    'cli/columns.c',
    'cli/commands.c',
    'cli/commands/batch.c',
    'cli/commands/calculator.c',
    'cli/commands/capture.c',
    'cli/commands/check.c',
    'cli/commands/corun.c',
    'cli/commands/explain.c',
    'cli/commands/gpus.c',
    'cli/commands/inspect.c',
    'cli/commands/matmul.c',
    'cli/commands/pipes.c',
    'cli/commands/plan.c',
    'cli/commands/probe.c',
    'cli/commands/run.c',
    'cli/commands/sweep.c',
    'cli/commands/verify.c',
    'cli/flags.c',
    'cli/main.c',
    'cli/matmul_configs.c',
    'cli/options.c',
    'cli/output.c',
    'cli/random_launch.c',
    'cli/surveying.c',
    'cli/which_gpu.c',
    'cli/written_files.c',
  ),
  licence_texts,
  include_directories: [headers, include_directories('cli')],
  link_with: [recorder_archive, all_archives],
  dependencies: [
    outside_libraries,
    device_libraries,
    dependency('jansson', static: get_option('self_contained')),
    dependency('libelf', static: get_option('self_contained')),
    dependency('sqlite3', static: get_option('self_contained')),
    dependency('zlib', static: get_option('self_contained')),
  ],
  gnu_symbol_visibility: 'hidden',  # or our warn() would replace the C library's, for the driver too
  install: true,
)

if not wheel
  install_man('../docs/occplan.1')
  install_data(
    'cli/completion.bash',
    rename: 'occplan',
    install_dir: get_option('datadir') / 'bash-completion/completions',
  )
  install_data('../data/catalog.schema.json')
endif

shared_module(
  'trial_model',
  'matmul/trial_model.c',
  include_directories: headers,
  link_with: core_archive,
  dependencies: base,
  build_by_default: false,
)
