rowhook_folder(config/read PUBLIC rowhook_ports)
