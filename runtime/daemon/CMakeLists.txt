rowhook_folder(daemon PUBLIC rowhook_drivers PRIVATE rowhook_clients_common PkgConfig::systemd Boost::headers
               Threads::Threads)

# The status page is part of the program.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS status/page.html)
file(READ status/page.html page)
file(CONFIGURE OUTPUT generated/page.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)
target_include_directories(rowhook_daemon PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
