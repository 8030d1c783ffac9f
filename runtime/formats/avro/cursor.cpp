#include "formats/avro/cursor.hpp"

#include <fmt/core.h>

#include "support/error.hpp"

namespace rh::avro {

void refuse_bytes(std::string_view complaint) {
    fail(Fault::Row, code::parse, fmt::format("the Avro message {}", complaint),
         "check that `registry` is the one that the topic's producer uses, or skip the message with `on_error`");
}

}  // namespace rh::avro
