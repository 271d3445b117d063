project('occplan-examples', 'c')

# The installed one, or else subprojects/occplan.
occplan = dependency('occplan')

executable('plan', 'plan.c', dependencies: occplan)
executable('search', 'search.c', dependencies: occplan)
executable('autotune', 'autotune.c', dependencies: occplan)
