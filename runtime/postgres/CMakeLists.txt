if(ROWHOOK_WITH_POSTGRES)
    rowhook_folder(postgres PUBLIC rowhook_model PkgConfig::libpq)
    target_compile_definitions(rowhook_postgres PUBLIC ROWHOOK_WITH_POSTGRES)
endif()
