#pragma once

// XXH3 for long inputs. Where the library can choose the processor's widest instructions at run time, its header
// puts those functions in place of the usual ones. The hashes are the same.
#include <xxhash.h>

#include "found_xxhash.hpp"

#ifdef ROWHOOK_XXHASH_DISPATCHES
#include <xxh_x86dispatch.h>
#endif
