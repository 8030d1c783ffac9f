rowhook_folder(mapping PUBLIC rowhook_ports)
