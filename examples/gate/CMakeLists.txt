cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 75-real 86-real 90 CACHE STRING "")
project(gate CXX CUDA)

add_library(kernels SHARED kernels.cu)

enable_testing()
find_package(occplan REQUIRED)
occplan_add_check(kernels)
