/* An exit that was built for another ABI. */
#include <rowhook/exit.h>
#undef RH_ABI_VERSION
#define RH_ABI_VERSION 2

RH_EXIT(.create = NULL)
