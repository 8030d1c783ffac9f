if(ROWHOOK_WITH_POSTGRES)
    rowhook_folder(clients/postgres PUBLIC rowhook_model PkgConfig::libpq)
    target_compile_definitions(rowhook_clients_postgres PUBLIC ROWHOOK_WITH_POSTGRES)
endif()
