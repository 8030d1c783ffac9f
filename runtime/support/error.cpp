#include "support/error.hpp"

#include <utility>

namespace rh {

std::string describe(const Failure& failure, bool with_values) {
    std::string text;
    if (!failure.place.empty()) text += failure.place + ": ";
    if (!failure.code.empty() && failure.code != code::config) text += failure.code + ": ";
    text += failure.cause;
    if (with_values && !failure.values.empty()) text += " [" + failure.values + "]";
    if (!failure.advice.empty()) text += "; " + failure.advice;
    return text;
}

Error::Error(Failure what_failed) : failure_(std::move(what_failed)), text_(describe(failure_)) {}

void fail(Fault fault, std::string_view code, std::string cause, std::string advice) {
    throw Error({fault, std::string(code), std::move(cause), std::move(advice)});
}

void fail_usage(std::string place, std::string cause, std::string advice) {
    throw Error({Fault::Usage, code::config, std::move(cause), std::move(advice), std::move(place)});
}

}  // namespace rh
