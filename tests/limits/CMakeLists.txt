rowhook_test(limits LINK ZLIB::ZLIB NEEDS rowhook pipeline_script)
