# The man page and the shells' completion, which sonde-manual writes from the commands' tables.
option(SONDE_MANUAL "Write the man page and the completions" ON)
if(NOT SONDE_MANUAL)
    return()
endif()

sonde_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_executable(sonde-manual ${sources})
set_target_properties(sonde-manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sonde-manual PRIVATE sonde_cli)
sonde_command_side(sonde-manual)

# CMake runs a cross-built tool under CMAKE_CROSSCOMPILING_EMULATOR. With none, one is built for this machine.
set(writer sonde-manual)
set(writer_target sonde-manual)
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    include(ExternalProject)
    set(native ${CMAKE_CURRENT_BINARY_DIR}/native)
    set(writer ${native}/src/cli/manual/sonde-manual)
    set(writer_target sonde-manual-native)
    set(uncrossed ${CMAKE_COMMAND} -E env --unset=CMAKE_TOOLCHAIN_FILE --unset=CMAKE_PREFIX_PATH --unset=CC
                  --unset=ASM --unset=CFLAGS --unset=LDFLAGS ${CMAKE_COMMAND})
    ExternalProject_Add(sonde-manual-native SOURCE_DIR ${PROJECT_SOURCE_DIR} BINARY_DIR ${native}
                        CONFIGURE_COMMAND ${uncrossed} -G ${CMAKE_GENERATOR} -DCMAKE_BUILD_TYPE=Debug <SOURCE_DIR>
                        BUILD_COMMAND ${uncrossed} --build . --target sonde-manual
                        BUILD_ALWAYS ON BUILD_BYPRODUCTS ${writer} INSTALL_COMMAND "")
endif()

function(sonde_manual template folder name)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/templates/${template})
    set(output ${PROJECT_BINARY_DIR}/share/${folder}/${name})
    add_custom_command(OUTPUT ${output} DEPENDS ${source} ${writer} ${writer_target} VERBATIM
                       COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/share/${folder}
                       COMMAND ${writer} ${source} ${output})
    set(outputs ${outputs} ${output} PARENT_SCOPE)
    install(FILES ${output} DESTINATION share/${folder})
endfunction()

sonde_manual(man.roff man/man1 sonde.1)
sonde_manual(bash.sh bash-completion/completions sonde)
sonde_manual(zsh.zsh zsh/site-functions _sonde)
sonde_manual(fish.fish fish/vendor_completions.d sonde.fish)
add_custom_target(manual ALL DEPENDS ${outputs})
