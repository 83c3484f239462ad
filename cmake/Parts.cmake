# How a folder of src/ becomes a library, on the command's side or inside the job.

set(architectures x86_64 aarch64)
if(NOT CMAKE_SYSTEM_PROCESSOR IN_LIST architectures)
    message(FATAL_ERROR "sonde runs on x86_64 and aarch64, and this build is for '${CMAKE_SYSTEM_PROCESSOR}'.")
endif()

# Headers that each architecture has its own version of are included without a folder.
include_directories(src/base/${CMAKE_SYSTEM_PROCESSOR} src/unwind/${CMAKE_SYSTEM_PROCESSOR})

function(sonde_command_side target)
    if(SONDE_SANITIZE)
        target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
        target_link_options(${target} PRIVATE -fsanitize=address,undefined)
    endif()
endfunction()

# The folder's C files and its subfolders', but for those of other architectures and those that build apart.
function(sonde_sources variable folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    file(GLOB entries LIST_DIRECTORIES true RELATIVE ${folder} ${folder}/*)
    list(REMOVE_ITEM entries ${architectures})
    foreach(entry ${entries} ${CMAKE_SYSTEM_PROCESSOR})
        if(IS_DIRECTORY ${folder}/${entry} AND NOT EXISTS ${folder}/${entry}/CMakeLists.txt)
            file(GLOB more CONFIGURE_DEPENDS ${folder}/${entry}/*.[cS])
            list(APPEND sources ${more})
        endif()
    endforeach()
    set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# sonde_part(<name> <library>...) builds the current folder for the command's side, as sonde_<name>.
function(sonde_part name)
    sonde_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
    add_library(sonde_${name} STATIC ${sources})
    target_link_libraries(sonde_${name} PUBLIC ${ARGN})
    sonde_command_side(sonde_${name})
endfunction()

# Code inside the job must load on the oldest nodes, so it is built against glibc 2.28 where that is at hand.
find_path(SONDE_SYSROOT usr/include/gnu/libc-version.h NO_DEFAULT_PATH
          PATHS ${PROJECT_SOURCE_DIR}/.deps/env/${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu/sysroot
          DOC "A glibc 2.28 sysroot for the code that runs inside the job")
if(NOT SONDE_SYSROOT)
    message(STATUS "No glibc 2.28 sysroot: the agent is built against this machine's glibc")
endif()

function(sonde_job_side target)
    set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden)
    target_compile_options(${target} PRIVATE -U_FORTIFY_SOURCE -fno-stack-protector -ffunction-sections)
    target_link_options(${target} PRIVATE LINKER:-z,defs,-z,now,--as-needed,--gc-sections)
    if(SONDE_SYSROOT)
        target_compile_options(${target} PRIVATE --sysroot=${SONDE_SYSROOT})
        target_link_options(${target} PRIVATE --sysroot=${SONDE_SYSROOT} -B${SONDE_SYSROOT}/usr/lib64
                            -L${SONDE_SYSROOT}/usr/lib64 -L${SONDE_SYSROOT}/lib64 -static-libgcc)
    endif()
endfunction()

# sonde_job_part(<name> <library>...) builds the current folder for the job's side, as sonde_job_<name>. A library
# that links it takes only the functions that it calls.
function(sonde_job_part name)
    sonde_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
    # The channel's reader needs core, which stays outside the job.
    list(FILTER sources EXCLUDE REGEX "/channel/reader[^/]*$")
    add_library(sonde_job_${name} STATIC EXCLUDE_FROM_ALL ${sources})
    set_target_properties(sonde_job_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_link_libraries(sonde_job_${name} PUBLIC ${ARGN})
    sonde_job_side(sonde_job_${name})
endfunction()

# sonde_job_library(<target> <library>...) builds the current folder as lib/sonde/lib<target>.so, to be loaded into
# the job.
function(sonde_job_library target)
    sonde_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
    add_library(${target} MODULE ${sources})
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/sonde)
    target_link_libraries(${target} PRIVATE ${ARGN})
    sonde_job_side(${target})
    install(TARGETS ${target} DESTINATION lib/sonde)
endfunction()
