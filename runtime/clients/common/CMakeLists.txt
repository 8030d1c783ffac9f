rowhook_folder(clients/common PUBLIC rowhook_support Threads::Threads)
