cmake_minimum_required(VERSION 3.16)
project(occplan_examples C)

find_package(occplan REQUIRED)

add_executable(plan plan.c)
target_link_libraries(plan occplan::occplan)
