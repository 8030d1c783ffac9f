#pragma once

#include "cli/command.hpp"

namespace rh::cli {

Command run_command();
Command daemon_command();
Command check_command();
Command init_command();
Command new_command();
Command header_command();
Command test_command();
Command refresh_command();
Command migrate_command();
Command errors_command();
Command status_command();
Command reset_command();
Command verify_command();
Command shadow_command();

}  // namespace rh::cli
