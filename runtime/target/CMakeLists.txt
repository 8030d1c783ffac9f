rowhook_folder(target PUBLIC rowhook_ports rowhook_config PRIVATE SQLite::SQLite3 PkgConfig::xxhash)

# Each driver is a folder of its own, so that one whose library is missing is simply left out.
function(rowhook_target_driver folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    target_sources(rowhook_target PRIVATE ${sources})
endfunction()

rowhook_target_driver(sqlite)
