#pragma once

#include <string>

#include "config/read/reader.hpp"
#include "harness/files.hpp"

namespace contract {

/// A source that a test can write to. Its one table is `numbers`, whose key and only column is `id`.
class Subject : public harness::Scratch {
public:
    virtual ~Subject() = default;

    /// The value of `source:`.
    [[nodiscard]] virtual std::string settings() const = 0;
    /// Commits the inserts of `first` to `last`, each in a transaction of its own.
    virtual void insert(int first, int last) = 0;
    /// A regular expression for what the driver says of a bookmark.
    [[nodiscard]] virtual std::string position_pattern() const = 0;
};

/// The built-in drivers and the counter.
const rh::DriverList& drivers();

/// Runs `body` as a subcase for each of `drivers().sources`. A driver that has no `Subject` fails.
void on_every_source(void (*body)(Subject&));

}  // namespace contract
