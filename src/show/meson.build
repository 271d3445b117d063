styles = []
foreach name : ['page', 'fragment']
  styles += custom_target(
    input: 'document' / name + '.css',
    output: name + '_css.c',
    command: [python, files('../../tools/build/embed.py'), '@INPUT@', 'report_' + name + '_css', '@OUTPUT@'],
  )
endforeach

value_sources = files(
  'values/commands.c',
  'values/kernels.c',
  'values/matmuls.c',
  'values/observations.c',
  'values/plans.c',
)

show_archive = static_library(
  'occplan-show',
  styles,
  value_sources,
  files(
    'batch_json.c',
    'batch_rows.c',
    'document/chart.c',
    'document/document.c',
    'document/fragment.c',
    'document/layout.c',
    'document/posting.c',
    'document/render_html.c',
    'document/render_markdown.c',
    'document/render_text.c',
    'json.c',
    'launch_views.c',
    'reports/check.c',
    'reports/figure_curves.c',
    'reports/figure_sm_map.c',
    'reports/figure_timeline.c',
    'reports/files.c',
    'reports/gates.c',
    'reports/gpus.c',
    'reports/kernels.c',
    'reports/matmul.c',
    'reports/matrix.c',
    'reports/observed.c',
    'reports/origin.c',
    'reports/phrases.c',
    'reports/pipes.c',
    'reports/plan.c',
    'reports/plan_resources.c',
    'reports/profiled.c',
    'reports/recording.c',
    'reports/short_names.c',
    'reports/slot_use.c',
    'reports/sweep.c',
    'reports/table_names.c',
    'reports/usage_rows.c',
    'reports/verify.c',
    'views.c',
  ),
  dependencies: [base_headers, reader_headers],
  build_by_default: false,
  kwargs: archive,
)
