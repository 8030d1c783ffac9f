rowhook_folder(catalog PUBLIC rowhook_config)
