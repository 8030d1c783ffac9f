if(ROWHOOK_WITH_POSTGRES)
    rowhook_folder(targets/postgres PUBLIC rowhook_targets_sql rowhook_clients_postgres)
endif()
