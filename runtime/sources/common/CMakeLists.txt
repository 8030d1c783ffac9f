rowhook_folder(sources/common PUBLIC rowhook_ports rowhook_schema PRIVATE ZLIB::ZLIB)
