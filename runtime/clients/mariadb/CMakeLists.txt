if(ROWHOOK_WITH_MARIADB)
    rowhook_folder(clients/mariadb PUBLIC rowhook_support PkgConfig::libmariadb)
endif()
