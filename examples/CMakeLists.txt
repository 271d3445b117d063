cmake_minimum_required(VERSION 3.16)
project(occplan_examples C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(occplan REQUIRED IMPORTED_TARGET occplan)

add_executable(plan plan.c)
target_link_libraries(plan PkgConfig::occplan)
