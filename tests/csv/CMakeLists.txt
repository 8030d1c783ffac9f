rowhook_test(csv LINK rowhook_source rowhook_format rowhook_target ZLIB::ZLIB)
