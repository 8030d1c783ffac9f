rowhook_test(sources_file LINK rowhook_source_rig ZLIB::ZLIB)
