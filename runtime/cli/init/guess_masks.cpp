#include "cli/init/guess_masks.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <string_view>

namespace rh::cli {
namespace {

/// `billingEmail2` is `_billing_email_`.
std::string as_words(std::string_view name) {
    std::string words = "_";
    bool follows_lower = false;
    for (const unsigned char c : name) {
        const bool is_letter = std::isalpha(c) != 0;
        if ((!is_letter || (follows_lower && std::isupper(c) != 0)) && words.back() != '_') words += '_';
        if (is_letter) words += static_cast<char>(std::tolower(c));
        follows_lower = std::islower(c) != 0;
    }
    return words.back() == '_' ? words : words + "_";
}

/// Only the end of a name says what it holds: `email_status` is no address.
bool ends_in(const std::string& words, std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) {
        const std::string whole = "_" + std::string(ending);
        return words.ends_with(whole + "_") || words.ends_with(whole + "s_") || words.ends_with(whole + "_number_") ||
               words.ends_with(whole + "_no_");
    });
}

std::string method_for_text(const Table& table, const Column& column, const std::string& name) {
    const auto has_room = [&](int length) { return column.type.length == Type::unset || column.type.length >= length; };
    const bool is_of_people =
        ends_in(as_words(table.name), {"user", "customer", "person", "people", "employee", "staff", "member", "contact",
                                       "patient", "client", "student", "author"});
    if (ends_in(name, {"email", "mail", "email_address", "mail_address"})) return has_room(28) ? "email" : "hash";
    if (ends_in(name, {"first_name", "firstname", "last_name", "lastname", "surname", "full_name", "fullname",
                       "given_name", "family_name", "middle_name", "maiden_name", "contact_name", "customer_name"}) ||
        (name == "_name_" && is_of_people))
        return "name";
    if (ends_in(name, {"phone", "telephone", "tel", "mobile", "fax"})) return "phone";
    if (ends_in(name, {"card_number", "card_no", "credit_card", "pan"})) return "card";
    if (ends_in(name, {"ssn", "social_security", "passport", "tax_id", "national_id", "iban", "account_number",
                       "postal_code", "postcode", "zip", "zip_code"}))
        return "digits";
    if (ends_in(name, {"username", "user_name", "login", "password", "passwd", "password_hash", "password_digest",
                       "secret", "token", "api_key", "ip", "ip_address"}))
        return "hash";
    return ends_in(name, {"address", "address_line", "street"}) ? "redact" : "";
}

std::string method_for(const Table& table, const Column& column) {
    const Type& type = column.type;
    const std::string name = as_words(column.name);
    const bool is_in_key = std::ranges::count(table.key, column.name) != 0;
    std::string method;
    if (type.spelling == "inet") {
        method = "hash";
    } else if (type.is_text() || type.spelling.ends_with("citext")) {
        method = method_for_text(table, column, name);
    } else if (type.is_time() && type.kind != TypeKind::Time) {
        if (ends_in(name, {"birth", "birthday", "birthdate", "birth_date", "dob", "born_on"}))
            method = table.key.size() == 1 && !is_in_key ? "date_shift" : "redact";
    } else if (type.kind == TypeKind::Binary) {
        if (ends_in(name, {"picture", "photo", "avatar", "signature", "password", "password_hash", "secret"}))
            method = "redact";
    } else if (type.is_integer() && ends_in(name, {"ssn", "phone", "card_number", "account_number"})) {
        method = "digits";
    }
    // These would merge rows.
    if (is_in_key && (method == "redact" || method == "name")) return type.is_time() ? "" : "hash";
    return method;
}

}  // namespace

std::vector<GuessedMask> guess_masks(const Table& table) {
    std::vector<GuessedMask> masks;
    for (const Column& column : table.columns) {
        if (std::string method = method_for(table, column); !method.empty())
            masks.push_back({column.name, std::move(method)});
    }
    return masks;
}

}  // namespace rh::cli
