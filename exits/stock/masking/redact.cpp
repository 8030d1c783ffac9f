// The methods that need no key.
#include <algorithm>
#include <cstdint>

#include "method.hpp"
#include "text.hpp"

namespace stock {
namespace {

std::string redacted(const Site& site) {
    using rowhook::Type;
    if (site.takes_text() || site.is(Type::binary)) return std::string(std::min<std::size_t>(3, site.room()), '*');
    switch (site.column.type()) {
        case Type::json: return "\"***\"";
        case Type::uuid: return std::string(32, '0');
        case Type::time: return "00:00:00";
        case Type::date:
        case Type::timestamp:
        case Type::timestamptz: return "1970-01-01";
        case Type::other: site.refuse_type("use null, or give a value: {redact: VALUE}");
        default: return "0";
    }
}

class Redact : public Method {
public:
    Redact(const Site& site, const rowhook::Param& value)
        : Method(site), replacement_(value ? value.as<std::string>() : redacted(site)), keeps_kind_(!value) {
        if (count_characters(replacement_) > site.room())
            value.refuse("is too long for " + std::string(site.column.type_name()));
    }

    Datum apply(const rowhook::Call& /*call*/, Side /*side*/, Datum value) override {
        if (keeps_kind_ && value.kind == Kind::number) return {Kind::number, "0"};
        if (keeps_kind_ && value.kind == Kind::boolean) return {Kind::boolean, "false"};
        return {Kind::string, replacement_};
    }

    bool takes_any_kind() const override { return true; }

private:
    std::string replacement_;
    bool keeps_kind_;
};

class Null : public Method {
public:
    explicit Null(const Site& site) : Method(site) {
        if (site.is_in_json || site.column.nullable() || site.column.in_key()) return;
        site.entry.refuse("cannot be null, as the column is NOT NULL; use redact, or define the column as nullable");
    }

    Datum apply(const rowhook::Call& /*call*/, Side /*side*/, Datum /*value*/) override { return {}; }
    bool takes_any_kind() const override { return true; }
    bool makes_null() const override { return true; }
};

class KeepLast : public Method {
public:
    KeepLast(const Site& site, const rowhook::Param& count)
        : Method(site), count_(count ? count.as<std::uint32_t>() : 4) {
        if (!site.takes_text()) site.refuse_type("keep_last is for text");
    }

    Datum apply(const rowhook::Call& /*call*/, Side /*side*/, Datum value) override {
        const std::size_t characters = count_characters(value.text);
        // A value that short would be shown whole.
        const std::size_t kept = characters > count_ ? count_ : 0;
        std::size_t tail = value.text.size();
        for (std::size_t found = 0; found < kept;) found += starts_character(value.text[--tail]) ? 1 : 0;
        return {Kind::string, result_.assign(characters - kept, '*').append(value.text.substr(tail))};
    }

private:
    std::size_t count_;
    std::string result_;
};

}  // namespace

MethodPointer make_redact(const Site& site, const rowhook::Param& options) {
    return std::make_unique<Redact>(site, options);
}

MethodPointer make_null(const Site& site, const rowhook::Param& /*options*/) {
    return std::make_unique<Null>(site);
}

MethodPointer make_keep_last(const Site& site, const rowhook::Param& options) {
    return std::make_unique<KeepLast>(site, options);
}

}  // namespace stock
