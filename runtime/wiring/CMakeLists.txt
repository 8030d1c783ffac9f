rowhook_folder(wiring PUBLIC rowhook_apply rowhook_target rowhook_exit
                      PRIVATE rowhook_source $<TARGET_NAME_IF_EXISTS:rowhook_postgres_source>
                              $<TARGET_NAME_IF_EXISTS:rowhook_kafka>)
add_dependencies(rowhook_wiring rowhook-exit-host)
