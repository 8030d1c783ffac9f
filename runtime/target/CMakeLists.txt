rowhook_folder(target PUBLIC rowhook_ports)
