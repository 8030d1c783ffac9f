// Hides columns in the final images, and so in everything that is stored from them.
#include <algorithm>
#include <optional>
#include <rowhook/exit.hpp>
#include <string>
#include <vector>

#include "common/names.hpp"
#include "keyed_hash.hpp"

namespace stock {
namespace {

using rowhook::Type;

enum class Method { redact, null, keep_last, hash };

constexpr std::size_t default_hash_length = 20;
/// With fewer hex digits, two keys of a large table could get the same hash.
constexpr std::size_t least_key_hash_length = 16;

struct Rule {
    std::size_t column = 0;
    Method method = Method::redact;
    Type type = Type::text;
    std::size_t characters = 0;  ///< Those kept, or those of the hash.
    std::string replacement;
};

bool is_integer(Type type) {
    return type == Type::smallint || type == Type::integer || type == Type::bigint;
}

bool starts_character(char byte) {
    return (byte & 0xC0) != 0x80;
}

std::size_t count_characters(std::string_view text) {
    return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

std::size_t room_in(const rowhook::Column& column) {
    return column.length() ? static_cast<std::size_t>(*column.length()) : std::string::npos;
}

[[noreturn]] void refuse_type(const rowhook::Param& place, const rowhook::Column& column, std::string_view advice) {
    place.refuse("cannot mask the type " + std::string(column.type_name()) + " this way; " + std::string(advice));
}

std::string redacted(const rowhook::Param& place, const rowhook::Column& column) {
    if (column.is_number() || column.type() == Type::boolean) return "0";
    switch (column.type()) {
        case Type::json: return "\"***\"";
        case Type::uuid: return std::string(32, '0');
        case Type::time: return "00:00:00";
        case Type::date:
        case Type::timestamp:
        case Type::timestamptz: return "1970-01-01";
        case Type::other: refuse_type(place, column, "use null, or give a value: {redact: VALUE}");
        default: return std::string(std::min<std::size_t>(3, room_in(column)), '*');
    }
}

class Mask : public rowhook::Exit {
public:
    explicit Mask(rowhook::Setup& setup) {
        allow_keys(setup.params(), {"columns", "key", "hash_length"});
        const rowhook::Param columns = setup.params()["columns"];
        for (const rowhook::Param& item : one_or_more(columns, "{email: redact}")) {
            const std::string_view name = columns.is_map() ? item.key() : item.as<std::string_view>();
            const rowhook::Column column = column_named(item, name, setup.final());
            const Rule& rule = rules_.emplace_back(columns.is_map() ? read_rule(setup, item, column)
                                                                    : make_rule(setup, item, column, Method::redact));
            // An audit table only appends, so nothing there is found by its key.
            if (column.in_key() && setup.mapping() != rowhook::Mapping::audit) check_key(item, rule);
        }
    }

    rowhook::Result before_insert(rowhook::Call& call) override { return mask_images(call); }
    rowhook::Result before_update(rowhook::Call& call) override { return mask_images(call); }
    rowhook::Result before_delete(rowhook::Call& call) override { return mask_images(call); }

private:
    /// From `keep_last`, or `{keep_last: 2}`.
    Rule read_rule(const rowhook::Setup& setup, const rowhook::Param& item, const rowhook::Column& column) {
        const Names methods = {"redact", "null", "keep_last", "hash"};
        if (item.is_null()) return make_rule(setup, item, column, Method::null);
        if (item.is_scalar()) {
            const auto word = item.as<std::string_view>();
            if (word.size() > 9 && word.substr(0, 9) == "keep_last") item.refuse("must be like {keep_last: 4}");
            return make_rule(setup, item, column, static_cast<Method>(choose(item, word, methods)));
        }
        allow_keys(item, {"redact", "keep_last"});
        if (item.size() != 1) item.refuse("must name one method");
        if (item.has("keep_last")) {
            Rule rule = make_rule(setup, item, column, Method::keep_last);
            rule.characters = item.get<std::uint32_t>("keep_last");
            return rule;
        }
        const auto replacement = item.get<std::string>("redact");
        if (count_characters(replacement) > room_in(column)) {
            item["redact"].refuse("is too long for " + std::string(column.type_name()));
        }
        return {column.index(), Method::redact, column.type(), 0, replacement};
    }

    Rule make_rule(const rowhook::Setup& setup, const rowhook::Param& place, const rowhook::Column& column,
                   Method method) {
        Rule rule{column.index(), method, column.type()};
        if (method == Method::redact) {
            rule.replacement = redacted(place, column);
        } else if (method == Method::null && !column.nullable() && !column.in_key()) {
            place.refuse("cannot be null, as the column is NOT NULL; use redact, or define the column as nullable");
        } else if (method == Method::keep_last) {
            if (!column.is_text()) refuse_type(place, column, "keep_last is for text");
            rule.characters = 4;
        } else if (method == Method::hash) {
            prepare_hash(setup.params());
            rule.characters = hash_length(setup, place, column);
        }
        return rule;
    }

    void prepare_hash(const rowhook::Param& params) {
        const auto key = params.get<std::string_view>("key", "");
        if (key.empty()) params["key"].refuse("is needed for hash; give a secret, such as \"${MASK_KEY}\"");
        if (!hash_) hash_.emplace(key);
    }

    static std::size_t hash_length(const rowhook::Setup& setup, const rowhook::Param& place,
                                   const rowhook::Column& column) {
        const auto length = setup.params().get<std::size_t>("hash_length", default_hash_length);
        if (length < 1 || length > KeyedHash::Digits().size()) setup.params()["hash_length"].refuse("must be 1 to 64");
        if (column.type() == Type::uuid) return 32;
        if (is_integer(column.type())) return default_hash_length;
        if (!column.is_text() && column.type() != Type::binary) {
            refuse_type(place, column, "hash is for text, binary, uuid and integers");
        }
        if (length <= room_in(column)) return length;
        const std::string room = std::to_string(room_in(column));
        setup.log(std::string(column.name()) + " holds only the first " + room +
                      " digits of its hash; to join it with a wider column, set `hash_length: " + room + "` on both",
                  rowhook::Level::warning);
        return room_in(column);
    }

    static void check_key(const rowhook::Param& place, const Rule& rule) {
        if (rule.method != Method::hash) place.refuse("is in the key, where this would merge rows; use hash");
        if (rule.characters < least_key_hash_length) {
            place.refuse("is in the key, where a hash of under " + std::to_string(least_key_hash_length) +
                         " digits could merge rows; widen the column, and `hash_length` if it is set");
        }
    }

    rowhook::Result mask_images(const rowhook::Call& call) {
        mask(call.final());
        if (call.old_final().exists()) mask(call.old_final());
        return rowhook::ok();
    }

    /// `set` fails the change where a value does not fit, so none passes unmasked.
    void mask(const rowhook::Image& image) {
        for (const Rule& rule : rules_) {
            if (!image.value(rule.column).has_value()) continue;
            switch (rule.method) {
                case Method::redact: image.set(rule.column, std::string_view(rule.replacement)); break;
                case Method::null: image.set_null(rule.column); break;
                case Method::keep_last: keep_last(image, rule); break;
                case Method::hash: hash(image, rule); break;
            }
        }
    }

    static std::string_view text_in(const rowhook::Image& image, const Rule& rule) {
        const std::string_view text = *image.get<std::string_view>(rule.column);
        return rule.type == Type::char_ ? text.substr(0, text.find_last_not_of(' ') + 1) : text;
    }

    void keep_last(const rowhook::Image& image, const Rule& rule) {
        const std::string_view text = text_in(image, rule);
        const std::size_t characters = count_characters(text);
        // A value that short would be shown whole.
        const std::size_t kept = characters > rule.characters ? rule.characters : 0;
        std::size_t tail = text.size();
        for (std::size_t found = 0; found < kept;) found += starts_character(text[--tail]) ? 1 : 0;
        buffer_.assign(characters - kept, '*').append(text.substr(tail));
        image.set(rule.column, std::string_view(buffer_));
    }

    void hash(const rowhook::Image& image, const Rule& rule) {
        if (is_integer(rule.type)) {
            image.set(rule.column, hash_->permute(*image.get<std::int64_t>(rule.column)));
            return;
        }
        const KeyedHash::Digits digits = hash_->hex(text_in(image, rule));
        image.set(rule.column, std::string_view(digits.data(), rule.characters));
    }

    std::vector<Rule> rules_;
    std::optional<KeyedHash> hash_;
    std::string buffer_;
};

}  // namespace
}  // namespace stock

ROWHOOK_EXIT(stock::Mask)
