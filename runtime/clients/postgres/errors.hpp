#pragma once

#include <libpq-fe.h>

#include <string>
#include <string_view>

#include "support/error.hpp"

namespace rh::postgres {

/// A SQLSTATE as `Failure::driver_code` holds it: its five characters read in base 36.
int state_number(std::string_view sqlstate);

/// Decides whose fault an error is. `result` can be null. The breach of a unique constraint is RHDUP, with a cause
/// that ends in the constraint's name.
Failure classify(const PGconn* connection, const PGresult* result, Author author, const char* fatal_code);

/// Whether an error or a notice says that pgoutput found no such publication at the time of a change. From version 18
/// on that is a mere warning, and the change is left out.
bool tells_of_missing_publication(const PGresult* report);

/// A message of libpq with its lines joined.
std::string one_line(std::string_view message);

}  // namespace rh::postgres
