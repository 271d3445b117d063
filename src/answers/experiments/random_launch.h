/* Launches for `occplan verify`, drawn so that every resource gets to be the limit. */
#ifndef OCCPLAN_ANSWERS_EXPERIMENTS_RANDOM_LAUNCH_H
#define OCCPLAN_ANSWERS_EXPERIMENTS_RANDOM_LAUNCH_H

#include <glib.h>
#include <occplan/occplan.h>

/* What is compiled in: registers, static shared memory and barriers. */
occplan_launch random_kernel(GRand *random);

/* A launch of that kernel. Some cannot run. */
occplan_launch random_launch(GRand *random, const occplan_arch *arch, occplan_launch kernel);

/* One that can run, without clusters. */
occplan_launch random_plain_launch(GRand *random, const occplan_gpu *gpu, occplan_launch kernel);

#endif
