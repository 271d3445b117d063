/* What the measurements of the pipes come to, and what the pipes are called. */
#ifndef OCCPLAN_DEVICE_PIPE_FIGURES_H
#define OCCPLAN_DEVICE_PIPE_FIGURES_H

#include "device/experiments.h"

static const struct {
    const char *key, *name;
} pipe_units[] = {
    [OCCPLAN_RATE_FP32] = {"fp32", "FP32 cores"},
    [OCCPLAN_RATE_FP16] = {"fp16", "FP16 (half2), no tensor cores"},
    [OCCPLAN_RATE_TENSOR_FP16_ACC16] = {"tensor_fp16_acc16", "tensor cores, fp16 with fp16 sums"},
    [OCCPLAN_RATE_TENSOR_FP16_ACC32] = {"tensor_fp16_acc32", "tensor cores, fp16 with fp32 sums"},
    [OCCPLAN_RATE_TENSOR_TF32] = {"tensor_tf32", "tensor cores, tf32"},
    [OCCPLAN_RATE_TENSOR_INT8] = {"tensor_int8", "tensor cores, int8"},
    [OCCPLAN_RATE_TENSOR_FP8] = {"tensor_fp8", "tensor cores, fp8"}};

static const char *const pipe_names[PIPE_COUNT] = {"mma", "fp32", "fp16", "wgmma", "fp32-chain"};
static const occplan_rate pipe_rates[PIPE_COUNT] = {
    OCCPLAN_RATE_TENSOR_FP16_ACC32, OCCPLAN_RATE_FP32, OCCPLAN_RATE_FP16,
    OCCPLAN_RATE_TENSOR_FP16_ACC32, OCCPLAN_RATE_FP32};

/* 0: the two times add. 1: the shorter one is free. Not clamped, so that noise and harm show. */
double occplan_overlap(const occplan_pipe_mix *mix, occplan_mix_way way);
double occplan_tera_operations(const occplan_gpu_info *gpu, double rate);

/* The best of any pipe of that unit; 0 when `results` is NULL. */
double occplan_measured_rate(const occplan_pipe_results *results, occplan_rate rate);

#endif
