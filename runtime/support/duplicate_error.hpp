#pragma once

#include <utility>

#include "support/error.hpp"

namespace rh {

/// A database's refusal of a duplicate. It can be caught alone, as throwing the others again would double their cost.
class DuplicateError final : public Error {
public:
    using Error::Error;
};

/// For every failure that a database answers a statement with.
[[noreturn, gnu::always_inline]] inline void throw_answer(Failure&& failure) {
    if (failure.code == code::duplicate) throw DuplicateError(std::move(failure));
    throw Error(std::move(failure));
}

}  // namespace rh
