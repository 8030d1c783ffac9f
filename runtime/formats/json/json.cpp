#include "formats/json/json.hpp"

#include <simdjson.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "formats/json/skeleton.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

namespace od = simdjson::ondemand;

static_assert(JsonParser::padding >= simdjson::SIMDJSON_PADDING);

/// simdjson takes a control character after a scalar as part of it, so those must not pass for white space.
bool is_blank(char c) {
    return static_cast<unsigned char>(c) <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
}

constexpr std::size_t most_skeletons = 8;
constexpr std::size_t longest_skeleton = 8192;

}  // namespace

const Json Json::missing;

const Json& Json::at(std::size_t index) const {
    for (const Json& item : *this) {
        if (index-- == 0) return item;
    }
    return missing;
}

std::size_t Json::count() const {
    std::size_t items = 0;
    for (auto item = begin(); item != end(); ++item) ++items;
    return items;
}

class JsonParser::Walker {
public:
    explicit Walker(std::size_t most_nesting) : most_nesting_(most_nesting) {}

    Fault fault = Fault::Syntax;
    std::string copy;

    const Json* parse(std::string_view text) {
        fault = Fault::Syntax;
        used_ = 0;
        if (!text.empty() && (is_blank(text.front()) || is_blank(text.back()))) text = trim(text);
        if (text == "null") return &(add() = {{}, text, 1, Json::Kind::Null});
        if (!text.starts_with('{')) return nullptr;
        if (text.size() > longest_skeleton || !text.ends_with('}')) return parse_anew(text);
        for (auto known = skeletons_.begin(); known != skeletons_.end(); ++known) {
            const Json* const root = (*known)->fill(text);
            if (root == nullptr) continue;
            if (known != skeletons_.begin()) std::iter_swap(known, known - 1);
            return root;
        }
        const Json* const root = parse_anew(text);
        if (root != nullptr) consider_learning(text, *root);
        return root;
    }

private:
    /// Learning costs several parses, so a stream whose records all differ does it ever more rarely.
    void consider_learning(std::string_view text, const Json& root) {
        constexpr std::size_t longest_pause = 256;
        if (++misses_ < std::min(learnt_, longest_pause)) return;
        misses_ = 0;
        ++learnt_;
        if (skeletons_.size() == most_skeletons) skeletons_.pop_back();
        skeletons_.push_back(std::make_unique<Skeleton>(text, root));
    }

    const Json* parse_anew(std::string_view text) {
        if (text.size() > parser_.capacity() && parser_.allocate(text.size() + text.size() / 2, most_nesting_ + 4)) {
            throw std::bad_alloc();
        }
        has_escapes_ = std::memchr(text.data(), '\\', text.size()) != nullptr;
        od::document document;
        od::object root;
        if (const auto error = parser_.iterate(text.data(), text.size(), text.size() + padding).get(document)) {
            if (error == simdjson::UTF8_ERROR) fault = Fault::NotUtf8;
            return nullptr;
        }
        if (document.get_object().get(root) || !walk_object(root, {}, text.data(), 1)) return nullptr;
        return end_ == text.data() + text.size() ? nodes_.data() : nullptr;
    }

    Json& add() {
        if (used_ == room_) nodes_.resize(room_ = room_ * 2 + 64);
        return nodes_[used_++];
    }

    /// Member by member: a temporary would be written in words and read back in vectors, which stalls.
    static void set(Json& node, std::string_view key, std::string_view text, std::size_t span, Json::Kind kind) {
        node.key = {key.data(), key.size()};
        node.text = {text.data(), text.size()};
        node.span = static_cast<std::uint32_t>(span);
        node.kind = kind;
    }

    bool open(const char* start, std::size_t depth) {
        add();
        end_ = start + 1;
        if (depth > most_nesting_) fault = Fault::TooDeep;
        return depth <= most_nesting_;
    }

    bool close(std::size_t index, std::string_view key, const char* start, Json::Kind kind) {
        while (is_blank(*end_)) ++end_;
        ++end_;
        set(nodes_[index], key, {start, end_}, used_ - index, kind);
        return end_[-1] == (kind == Json::Kind::Object ? '}' : ']');
    }

    bool walk_object(od::object& object, std::string_view name, const char* start, std::size_t depth) {
        const std::size_t index = used_;
        if (!open(start, depth)) return false;
        for (auto member : object) {
            if (member.error()) return false;
            od::field& field = member.value_unsafe();
            const std::string_view token = field.value().raw_json_token();
            const char* quote = token.data() - 1;
            while (*quote != '"') --quote;
            std::string_view key(field.key().raw(), quote);
            if (is_escaped(key)) {
                auto unescaped = field.unescaped_key();
                if (unescaped.error()) return false;
                key = unescaped.value_unsafe();
            }
            if (!walk(field.value(), token, key, depth)) return false;
        }
        return close(index, name, start, Json::Kind::Object);
    }

    bool walk_array(od::array& array, std::string_view name, const char* start, std::size_t depth) {
        const std::size_t index = used_;
        if (!open(start, depth)) return false;
        for (auto item : array) {
            if (item.error() || !walk(item.value_unsafe(), item.value_unsafe().raw_json_token(), {}, depth)) {
                return false;
            }
        }
        return close(index, name, start, Json::Kind::Array);
    }

    [[nodiscard]] bool is_escaped(std::string_view text) const {
        return has_escapes_ && text.find('\\') != std::string_view::npos;
    }

    bool walk(od::value& value, std::string_view token, std::string_view key, std::size_t depth) {
        if (token.empty()) return false;
        if (token[0] == '{') {
            od::object object;
            return !value.get_object().get(object) && walk_object(object, key, token.data(), depth + 1);
        }
        if (token[0] == '[') {
            od::array array;
            return !value.get_array().get(array) && walk_array(array, key, token.data(), depth + 1);
        }
        if (*(token.data() + token.size()) == ':') return false;
        while (is_blank(token.back()) && token.size() > 1) token.remove_suffix(1);
        end_ = token.data() + token.size();
        Json::Kind kind = Json::Kind::String;
        if (token[0] == '"') {
            token = {token.data() + 1, token.size() - 2};
            if (is_escaped(token)) {
                auto unescaped = value.get_string();
                if (unescaped.error()) return false;
                token = unescaped.value_unsafe();
            }
        } else if (token == "null") {
            kind = Json::Kind::Null;
        } else if (token == "true" || token == "false") {
            kind = Json::Kind::Boolean;
        } else if (end_of_number(token.data()) == token.data() + token.size()) {
            // simdjson checks a number only when it converts it.
            kind = Json::Kind::Number;
        } else {
            return false;
        }
        set(add(), key, token, 1, kind);
        return true;
    }

    std::size_t most_nesting_;
    std::vector<std::unique_ptr<Skeleton>> skeletons_;  ///< The most used drift to the front.
    std::size_t learnt_ = 0;
    std::size_t misses_ = 0;
    od::parser parser_;
    std::vector<Json> nodes_;
    std::size_t used_ = 0;
    std::size_t room_ = 0;
    const char* end_ = nullptr;  ///< Of the last value walked.
    bool has_escapes_ = false;
};

JsonParser::JsonParser(std::size_t most_nesting) : walker_(std::make_unique<Walker>(most_nesting)) {}

JsonParser::~JsonParser() = default;

const Json* JsonParser::parse(std::string_view text) {
    return walker_->parse(text);
}

const Json* JsonParser::parse_copy(std::string_view text) {
    walker_->copy.assign(text).append(padding, '\0');
    return parse({walker_->copy.data(), text.size()});
}

JsonParser::Fault JsonParser::fault() const {
    return walker_->fault;
}

}  // namespace rh
