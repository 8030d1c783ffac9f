rowhook_folder(ports PUBLIC rowhook_config)
