# Finds the libraries of the command's side. Archives are preferred to shared libraries: loading those
# would take a quarter of `sonde true`, and the binary then runs on nodes that lack them.

list(APPEND CMAKE_PREFIX_PATH ${PROJECT_SOURCE_DIR}/.deps/env)

# sonde_dependency(<name> <header> <library>...) defines the target dep::<name>.
function(sonde_dependency name header)
    add_library(dep::${name} INTERFACE IMPORTED)
    find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
    target_include_directories(dep::${name} INTERFACE ${${name}_INCLUDE_DIR})
    foreach(library ${ARGN})
        find_library(${library}_LIBRARY NAMES lib${library}.a ${library} REQUIRED)
        target_link_libraries(dep::${name} INTERFACE ${${library}_LIBRARY})
    endforeach()
endfunction()

sonde_dependency(elfutils elfutils/libdw.h dw elf z zstd lzma bz2)
sonde_dependency(iberty libiberty/demangle.h iberty)
sonde_dependency(jansson jansson.h jansson)
sonde_dependency(zlib zlib.h z)
sonde_dependency(zstd zstd.h zstd)
