rowhook_folder(cli PUBLIC rowhook_drivers rowhook_formats rowhook_exit_test rowhook_compare
                   PRIVATE rowhook_daemon rowhook_sources_file Boost::program_options)

# The files that `rowhook new` writes are part of the program, as a list of paths and contents.
file(GLOB_RECURSE templates CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/templates templates/*.in)
set(listed "")
foreach(template IN LISTS templates)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS templates/${template})
    file(READ templates/${template} content)
    cmake_path(REMOVE_EXTENSION template LAST_ONLY)
    string(APPEND listed "{\"${template}\", R\"template(${content})template\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/templates.inc CONTENT "@listed@" @ONLY)
target_include_directories(rowhook_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

add_executable(rowhook main.cpp)
target_link_libraries(rowhook PRIVATE rowhook_cli rowhook_signal_guard)
target_compile_definitions(rowhook PRIVATE ROWHOOK_VERSION="${PROJECT_VERSION}")
install(TARGETS rowhook)
