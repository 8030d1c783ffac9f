if(ROWHOOK_WITH_KAFKA)
    rowhook_test(sources_kafka LINK rowhook_servers rowhook_avro_writer PkgConfig::rdkafka PkgConfig::httplib
                 OpenSSL::Crypto NEEDS rowhook pipeline_auditor pipeline_script)
endif()
