if(ROWHOOK_WITH_POSTGRES)
    rowhook_folder(sources/postgres PUBLIC rowhook_ports rowhook_schema rowhook_clients_postgres
                   PRIVATE rowhook_mapping PkgConfig::xxhash Threads::Threads)
endif()
