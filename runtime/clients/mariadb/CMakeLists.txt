if(ROWHOOK_WITH_MARIADB)
    rowhook_folder(clients/mariadb PUBLIC rowhook_support PkgConfig::libmariadb)
    target_compile_definitions(rowhook_clients_mariadb PUBLIC ROWHOOK_WITH_MARIADB)
endif()
