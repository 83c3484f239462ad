# The page's files go into the binary as they are: each one's name, and then its text, both ending in a NUL.
file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/page/*)
set(assembly ".section .note.GNU-stack,\"\",%progbits\n.section .rodata\n.globl html_files\nhtml_files:\n")
foreach(file ${files})
    get_filename_component(name ${file} NAME)
    string(APPEND assembly ".asciz \"${name}\"\n.incbin \"${file}\"\n.byte 0\n")
endforeach()
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/files.S)
file(CONFIGURE OUTPUT ${embedded} CONTENT "${assembly}.byte 0\n" @ONLY)
set_source_files_properties(${embedded} PROPERTIES OBJECT_DEPENDS "${files}")

sonde_part(html sonde_export dep::zlib)
target_sources(sonde_html PRIVATE ${embedded})
