rowhook_folder(store PUBLIC rowhook_ports PRIVATE OpenSSL::Crypto)
