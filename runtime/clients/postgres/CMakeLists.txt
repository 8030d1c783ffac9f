if(ROWHOOK_WITH_POSTGRES)
    rowhook_folder(clients/postgres PUBLIC rowhook_clients_common rowhook_model PkgConfig::libpq)
endif()
