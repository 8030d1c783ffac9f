#pragma once

#include <rowhook/exit.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace stock {

/// Writes the parts of statements about one table of the target, for any of the three databases.
class SqlTable {
public:
    SqlTable(const rowhook::Setup& setup, std::string name) : setup_(setup), name_(std::move(name)) {}

    const std::string& name() const { return name_; }
    /// The quoted name. On a server `a.b` is a table of the schema `a` if that exists, which the first call finds out.
    const std::string& quoted(rowhook::Call& call);
    /// `"table"."column"`. SQLite can take a bare quoted name that it does not know for a string.
    std::string column(rowhook::Call& call, std::string_view name);
    /// A column as the left side of a SET.
    std::string assigned(std::string_view column) const { return setup_.quote(column); }

    /// `a = ? AND b = ?`
    std::string matching(rowhook::Call& call, const std::vector<rowhook::Column>& key);
    /// The values of a key as the parameters for `matching`.
    std::vector<rowhook::Value> parameters(std::vector<rowhook::Value> values,
                                           const std::vector<rowhook::Column>& key) const;
    /// ` AND a = ?` for each constant in the key, which sets one source's rows apart in a table that sources share.
    /// Their values are added to `parameters`.
    std::string and_is_own(rowhook::Call& call, std::vector<rowhook::Value>& parameters);
    /// A value of a column of this type, as the database reads it.
    rowhook::Value parameter(const rowhook::Value& value, rowhook::Type type) const;

private:
    rowhook::Setup setup_;
    std::string name_;
    std::string quoted_;
};

/// The key of a target table that has one row for each source row. It refuses any other table.
std::vector<rowhook::Column> row_key(const rowhook::Setup& setup);

std::vector<std::string> names_in(const std::vector<rowhook::Column>& columns);

/// Puts an image's key into `values`, which serve change after change. It throws RHNOKEY where a part is absent.
void read_key(const rowhook::Image& image, const std::vector<rowhook::Column>& key,
              std::vector<rowhook::Value>& values);
/// Says that an image's key is likely to be looked up, using `values` in the same way.
void expect_key(const rowhook::Call& call, const rowhook::LookupHandle& lookup, const rowhook::Image& image,
                const std::vector<rowhook::Column>& key, std::vector<rowhook::Value>& values);

/// Whether an update gives its row another key.
bool changes_key(const rowhook::Call& call, const std::vector<rowhook::Column>& key);

}  // namespace stock
