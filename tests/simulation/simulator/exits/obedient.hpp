#pragma once

#include <rowhook/classic.h>

#include <rowhook/exit.hpp>
#include <string>

/// The simulation's own exit, which is also a library so that it can be isolated.
extern "C" const rh_exit* rowhook_exit();
extern "C" rh_classic_exit obey_classically;

namespace sim {

/// The same with `on_upcoming`.
const rh_exit& exit_that_looks_ahead();

/// As the model's `name_of`.
inline std::string name_of_change(const std::string& entry, const rowhook::Call& call) {
    return entry + (call.delivery() == rowhook::Delivery::refresh ? " load " : " ") +
           std::to_string(call.journal().sequence);
}

}  // namespace sim
