rowhook_folder(daemon PUBLIC rowhook_wiring PRIVATE PkgConfig::systemd PkgConfig::httplib Threads::Threads)

# The status page is part of the program.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.html)
file(READ page.html page)
file(CONFIGURE OUTPUT generated/page.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)
set_source_files_properties(listener.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
