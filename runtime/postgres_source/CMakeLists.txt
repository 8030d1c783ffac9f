if(ROWHOOK_WITH_POSTGRES)
    rowhook_folder(postgres_source PUBLIC rowhook_ports rowhook_catalog rowhook_postgres
                   PRIVATE rowhook_mapping PkgConfig::xxhash Threads::Threads)
endif()
