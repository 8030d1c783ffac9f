# Only rowhook's own programs link this, since it stands in for functions of the C library.
add_library(rowhook_signal_guard OBJECT signal_guard.cpp)
target_link_libraries(rowhook_signal_guard PRIVATE rowhook_support ${CMAKE_DL_LIBS})
foreach(symbol sigaction signal __sysv_signal)
    target_link_options(rowhook_signal_guard INTERFACE LINKER:--export-dynamic-symbol=${symbol})
endforeach()
