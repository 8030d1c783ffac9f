rowhook_folder(target PUBLIC rowhook_ports rowhook_config PRIVATE SQLite::SQLite3 PkgConfig::xxhash)

# Each driver is a folder of its own, so that one whose library is missing is simply left out.
function(rowhook_target_driver folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    target_sources(rowhook_target PRIVATE ${sources})
endfunction()

rowhook_target_driver(sqlite)
if(ROWHOOK_WITH_POSTGRES)
    rowhook_target_driver(postgres)
    target_link_libraries(rowhook_target PRIVATE rowhook_postgres)
endif()
if(ROWHOOK_WITH_MARIADB)
    rowhook_target_driver(mariadb)
    target_link_libraries(rowhook_target PRIVATE PkgConfig::libmariadb)
    target_compile_definitions(rowhook_target PRIVATE ROWHOOK_WITH_MARIADB)
endif()
