#pragma once

#include <deque>

#include "compare/verify/findings.hpp"

namespace rh::comparison {

/// Keeps a repair from taking rows back to the state of a CSV file that is older than the stream.
///
/// A file that was written before the bookmark last moved is too old, unless the stream can be read again. Then it is,
/// whatever the file's date, and only the rows on which the stream's last word is against the file are left alone.
void excuse_stale_rows(DryRun& dry_run, const Bookmarks& applied, std::deque<Findings>& tables);

}  // namespace rh::comparison
