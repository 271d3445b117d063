# Shared libraries would double the command's start-up, and a GPU host may not have them.
outside_libraries = [math, demangler]
foreach name : ['glib-2.0', 'libzstd', 'liblz4']
  outside_libraries += dependency(name, static: get_option('self_contained'))
endforeach
all_archives = [device_archive, readers_archive, core_archive]

page_style = custom_target(
  input: '../src/report/page.css',
  output: 'page_css.c',
  command: [python, files('embed.py'), '@INPUT@', 'report_page_css', '@OUTPUT@'],
)

occplan = executable(
  'occplan',
  page_style,
  files(
    '../src/report/chart.c',
    '../src/report/document.c',
    '../src/report/figure_curves.c',
    '../src/report/figure_sm_map.c',
    '../src/report/figure_timeline.c',
    '../src/report/json.c',
    '../src/report/kernels.c',
    '../src/report/kernels_json.c',
    '../src/report/matmul.c',
    '../src/report/matmul_json.c',
    '../src/report/observed.c',
    '../src/report/phrases.c',
    '../src/report/pipes.c',
    '../src/report/plan.c',
    '../src/report/plan_resources.c',
    '../src/report/render_html.c',
    '../src/report/render_markdown.c',
    '../src/report/render_text.c',
    '../src/report/sweep.c',
    'cli/batch_rows.c',
    'cli/cmd_batch.c',
    'cli/cmd_catalog.c',
    'cli/cmd_inspect.c',
    'cli/cmd_matmul.c',
    'cli/cmd_observe.c',
    'cli/cmd_plan.c',
    'cli/cmd_sweep.c',
    'cli/cmd_verify.c',
    'cli/commands.c',
    'cli/flags.c',
    'cli/gates.c',
    'cli/main.c',
    'cli/options.c',
    'cli/output.c',
    'cli/random_launch.c',
    'cli/which_gpu.c',
    'cli/which_kernel.c',
  ),
  include_directories: headers,
  link_with: all_archives,
  dependencies: [
    outside_libraries,
    device_libraries,
    dependency('jansson', static: get_option('self_contained')),
    dependency('libelf', static: get_option('self_contained')),
  ],
  install: true,
)

if not wheel
  install_man('../docs/occplan.1')
  install_data(
    'completion.bash',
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
