cmake_minimum_required(VERSION 3.20)
project(consumer CXX Fortran)
find_package(sonde 0.1 REQUIRED)

add_executable(guard ../guard.cpp)
target_link_libraries(guard sonde::sonde)

add_executable(kernels ../kernels.f90)
target_link_libraries(kernels sonde::fortran)
