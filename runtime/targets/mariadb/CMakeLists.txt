if(ROWHOOK_WITH_MARIADB)
    rowhook_folder(targets/mariadb PUBLIC rowhook_targets_sql rowhook_clients_mariadb)
endif()
