#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "ports/target.hpp"

namespace rh::sql {

/// Who wrote a statement, which decides whose fault a wrong one is.
enum class Author { Runtime, Exit };

/// A prepared statement. It must not outlive its connection.
class Statement {
public:
    virtual ~Statement() = default;
    /// Returns the rows changed. A breach of any unique constraint is RHDUP: the caller knows which one is the key.
    virtual std::uint64_t run(Row parameters, RowSink* rows) = 0;
};

/// Hands each row to a function.
template <class Take>
class EachRow final : public RowSink {
public:
    explicit EachRow(Take take) : take_(std::move(take)) {}
    void columns(std::span<const std::string> /*names*/) override {}
    void row(Row values) override { take_(values); }

private:
    Take take_;
};

}  // namespace rh::sql
