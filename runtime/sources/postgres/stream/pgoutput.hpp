#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/change.hpp"
#include "sources/postgres/server/lsn.hpp"

/// Version 1 of pgoutput's messages, with values as text. No I/O happens here, and all text points into the message.
namespace rh::postgres::pgoutput {

struct Begin {
    Lsn commit = 0;         ///< Where its commit record starts.
    std::int64_t time = 0;  ///< Microseconds from 1970 UTC.
    std::uint32_t xid = 0;
};

struct Attribute {
    std::string_view name;
    bool is_identity = false;
    std::uint32_t type = 0;
    int modifier = -1;
};

struct Relation {
    std::uint32_t id = 0;
    std::string_view schema;
    std::string_view name;
    bool has_full_identity = false;
    std::vector<Attribute> attributes;
};

struct Datum {
    enum class Kind : char { Null = 'n', Unchanged = 'u', Text = 't' };

    Kind kind = Kind::Null;
    std::string_view text;
};

struct RowChange {
    enum class Old { None, Identity, Whole };

    Operation operation = Operation::Insert;
    std::uint32_t relation = 0;
    Old old = Old::None;  ///< With Identity, a NULL in any other column of `before` means nothing.
    std::span<const Datum> before;
    std::span<const Datum> after;
};

class Handler {
public:
    virtual ~Handler() = default;

    virtual void begin(const Begin& begin) = 0;
    /// `end` is where its commit record ends.
    virtual void commit(Lsn end) = 0;
    virtual void relation(const Relation& relation) = 0;
    virtual void row(const RowChange& change) = 0;
    virtual void truncate(std::span<const std::uint32_t> relations) = 0;
};

class Decoder {
public:
    void decode(std::string_view message, Handler& handler);

private:
    std::vector<Datum> before_;
    std::vector<Datum> after_;
};

/// Nothing for a message of another kind.
std::optional<Begin> as_begin(std::string_view message);

}  // namespace rh::postgres::pgoutput
