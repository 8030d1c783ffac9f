if(ROWHOOK_WITH_MARIADB)
    rowhook_folder(targets/mariadb PUBLIC rowhook_targets_sql PRIVATE PkgConfig::libmariadb)
    target_compile_definitions(rowhook_targets_mariadb PUBLIC ROWHOOK_WITH_MARIADB)
endif()
