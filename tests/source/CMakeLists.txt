rowhook_test(source LINK rowhook_source_rig ZLIB::ZLIB)
