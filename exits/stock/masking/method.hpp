// The ways in which `mask` hides a value. Users keep the results in their tables, so they must never change.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <rowhook/exit.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "../common/input.hpp"

namespace stock {

using Kind = rowhook::JsonKind;
/// A value in a document, or that of a column, which is a number or else a string.
using Datum = rowhook::JsonValue;
using UniqueIndex = std::vector<rowhook::Column>;

/// What a method is set up for: a column, or a path in one.
struct Site {
    const rowhook::Setup& setup;
    rowhook::Param entry;
    rowhook::Column column;
    bool is_in_json = false;

    bool is(rowhook::Type type) const { return !is_in_json && column.type() == type; }
    /// A type that rowhook carries as text, such as `inet`.
    bool is(std::string_view type_name) const;
    bool takes_text() const { return is_in_json || column.is_text() || is("citext"); }
    bool is_integer() const;
    /// Characters, or `npos`.
    std::size_t room() const;

    /// The `key` of the params, which `method` needs.
    std::string_view secret(std::string_view method) const;
    /// A key that is made from it for one method, so that no method's results tell of another's.
    rowhook::HashKey::Digest key_for(std::string_view method) const;
    rowhook::HashKey hash_key_for(std::string_view method) const;

    [[noreturn]] void refuse_type(std::string_view advice) const;
};

/// Why a method does not suit a unique index.
struct Collision {
    std::string cause = "this would";
    std::string advice = "use hash, email, digits, phone or card";
};

class Method {
public:
    explicit Method(const Site& site) : place_(site.entry.path()) {}
    virtual ~Method() = default;

    /// The text of the result is good until the next use.
    virtual Datum apply(const rowhook::Call& call, Side side, Datum value) = 0;
    /// Asks it to keep apart the rows that this index keeps apart.
    virtual std::optional<Collision> keep_apart(const UniqueIndex& /*index*/) { return Collision(); }
    /// Whether it can hide any kind of JSON value, and not only strings and numbers.
    virtual bool takes_any_kind() const { return false; }
    virtual bool makes_null() const { return false; }
    /// The other columns that its result depends on.
    virtual std::vector<Input> subjects() const { return {}; }

    /// Fails the change with RHDATA.
    [[noreturn]] void refuse_value(std::string_view complaint) const;

private:
    std::string place_;
};

using MethodPointer = std::unique_ptr<Method>;

/// From an entry such as `keep_last` or `{keep_last: 2}`.
MethodPointer read_method(const Site& site);

/// The image that tells the subject of the row on that side, if any does.
std::optional<rowhook::Image> subject_holder(const Input& subject, const rowhook::Call& call, Side side);

// `options` is what follows the method's name in a map, and does not exist after a bare name.
MethodPointer make_redact(const Site& site, const rowhook::Param& options);
MethodPointer make_null(const Site& site, const rowhook::Param& options);
MethodPointer make_keep_last(const Site& site, const rowhook::Param& options);
MethodPointer make_hash(const Site& site, const rowhook::Param& options);
MethodPointer make_email(const Site& site, const rowhook::Param& options);
MethodPointer make_name(const Site& site, const rowhook::Param& options);
MethodPointer make_digits(const Site& site, const rowhook::Param& options);
MethodPointer make_card(const Site& site, const rowhook::Param& options);
MethodPointer make_phone(const Site& site, const rowhook::Param& options);
MethodPointer make_date_shift(const Site& site, const rowhook::Param& options);
MethodPointer make_json(const Site& site, const rowhook::Param& options);

}  // namespace stock
