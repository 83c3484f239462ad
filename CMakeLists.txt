cmake_minimum_required(VERSION 3.20)
project(sonde VERSION 0.3.0 LANGUAGES C ASM)

option(BUILD_TESTING "Build the unit tests and the benchmarks' drivers" ON)
option(SONDE_WERROR "Treat warnings as errors" OFF)
option(SONDE_SANITIZE "Build the command's side with ASan and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_definitions(_GNU_SOURCE SONDE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
                    -Wno-format-nonliteral -Wno-missing-field-initializers $<$<BOOL:${SONDE_WERROR}>:-Werror>)
include_directories(src)

# As shared libraries, GCC's ASan refuses to start behind a preloaded one and its UBSan ignores log_path.
if(SONDE_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    add_link_options(-static-libasan -static-libubsan)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Parts.cmake)

foreach(part base unwind channel core hardware/counters hardware/lustre hardware/nvidia profile
             job/probe job/files job/agent job/relay job/regions job/mpi job/cuda job/nvtx
             record/system record/devices record/secrets record/symbols record/collect record/launch
             record/attach record/timing record/doctor
             analysis analysis/decode analysis/findings output/report output/export output/html cli cli/manual)
    add_subdirectory(src/${part})
endforeach()
include(cmake/Install.cmake)

if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(bench)
endif()
