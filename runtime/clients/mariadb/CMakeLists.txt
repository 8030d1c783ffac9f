if(ROWHOOK_WITH_MARIADB)
    rowhook_folder(clients/mariadb PUBLIC rowhook_clients_common PkgConfig::libmariadb)
endif()
