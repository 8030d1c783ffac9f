#include "method.hpp"

#include "../common/names.hpp"
#include "text.hpp"

namespace stock {

bool Site::is(std::string_view type_name) const {
    return !is_in_json && has_type(column, type_name);
}

bool Site::is_integer() const {
    return is(rowhook::Type::smallint) || is(rowhook::Type::integer) || is(rowhook::Type::bigint);
}

std::size_t Site::room() const {
    const std::optional<int> length = column.length();
    return length && !is_in_json ? static_cast<std::size_t>(*length) : std::string::npos;
}

std::string_view Site::secret(std::string_view method) const {
    const auto key = setup.params().get<std::string_view>("key", "");
    if (!key.empty()) return key;
    setup.params()["key"].refuse("is needed for " + std::string(method) + "; give a secret, such as \"${MASK_KEY}\"");
}

/// HKDF-Extract, with the method as the salt.
rowhook::HashKey::Digest Site::key_for(std::string_view method) const {
    return setup.hash_key("rowhook mask " + std::string(method)).digest(secret(method));
}

rowhook::HashKey Site::hash_key_for(std::string_view method) const {
    const rowhook::HashKey::Digest key = key_for(method);
    return setup.hash_key({reinterpret_cast<const char*>(key.data()), key.size()});
}

void Site::refuse_type(std::string_view advice) const {
    entry.refuse("cannot mask the type " + std::string(column.type_name()) + " this way; " + std::string(advice));
}

void Method::refuse_value(std::string_view complaint) const {
    throw rowhook::Error("RHDATA", place_ + " cannot mask a value that " + std::string(complaint));
}

MethodPointer read_method(const Site& site) {
    const struct {
        std::string_view name;
        MethodPointer (*make)(const Site&, const rowhook::Param&);
        bool has_options = false;
    } methods[] = {{"redact", make_redact, true},
                   {"null", make_null},
                   {"keep_last", make_keep_last, true},
                   {"hash", make_hash},
                   {"email", make_email, true},
                   {"name", make_name},
                   {"phone", make_phone},
                   {"digits", make_digits},
                   {"card", make_card},
                   {"date_shift", make_date_shift, true},
                   {"json", make_json, true}};
    Names names;
    for (const auto& method : methods) names.push_back(method.name);

    const rowhook::Param& entry = site.entry;
    const rowhook::Param none(nullptr);
    if (entry.is_null()) return make_null(site, none);
    if (entry.is_scalar()) {
        const auto word = entry.as<std::string_view>();
        if (word.size() > 9 && word.substr(0, 9) == "keep_last") entry.refuse("must be like {keep_last: 4}");
        return methods[choose(entry, word, names)].make(site, none);
    }
    allow_keys(entry, names);
    if (entry.size() != 1) entry.refuse("must name one method");
    const rowhook::Param options = *entry.begin();
    const auto& method = methods[choose(entry, options.key(), names)];
    if (!method.has_options) options.refuse("has no options; write just " + std::string(method.name));
    return method.make(site, options);
}

}  // namespace stock
