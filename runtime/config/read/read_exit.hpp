#pragma once

#include "config/exit_config.hpp"
#include "config/read/section.hpp"

namespace rh {

/// One item of `exits:`. What its `retry` leaves out comes from `table_retry`.
ExitConfig read_exit(Reader& reader, const Node& node, const RetryConfig& table_retry);

/// The value of `retry:`, over what is handed down.
RetryConfig read_retry(Reader& reader, const Node& node, RetryConfig inherited);

/// The value of `notify:`.
NotifyConfig read_notify(Reader& reader, const Node& node);

}  // namespace rh
