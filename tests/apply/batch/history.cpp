#include "history.hpp"

#include <fmt/core.h>

#include <map>
#include <random>
#include <vector>

#include "harness/project.hpp"

const char* const history_tables = R"(
    CREATE TABLE plain (id bigint PRIMARY KEY, n integer NOT NULL, doc text, link bigint);
    CREATE TABLE checked (id bigint PRIMARY KEY, n integer CHECK (n <> 13), doc text, link bigint);
    CREATE TABLE distinct_links (id bigint PRIMARY KEY, n integer, doc text, link bigint UNIQUE);
    CREATE TABLE parents (id bigint PRIMARY KEY, n integer, doc text, link bigint);
    CREATE TABLE children (id bigint PRIMARY KEY, n integer, doc text, link bigint, FOREIGN KEY (link) REFERENCES parents (id));
    CREATE TABLE keyless (id bigint, n integer, doc text, link bigint);
    CREATE TABLE seen (change_number bigint, point integer, rows_then bigint, PRIMARY KEY (change_number, point));
    CREATE TABLE tallies (id bigint PRIMARY KEY, n bigint);
)";

namespace {

struct Item {
    int id = 0;
    std::string n;
    std::string doc;
    std::string link = "null";

    [[nodiscard]] std::string json() const {
        return fmt::format(R"({{"id":{},"n":{},"doc":"{}","link":{}}})", id, n, doc, link);
    }
};

class History {
public:
    History(unsigned seed, const HistoryShape& shape) : random_(seed), shape_(shape) {}

    std::string next() {
        if (below(20) == 0 || table_.empty()) table_ = shape_.tables[below(shape_.tables.size())];
        if (below(4) == 0) ++transaction_;
        std::map<int, Item>& rows = tables_[table_];
        const int id = static_cast<int>(below(40));
        const bool is_there = rows.contains(id) != (below(shape_.drift) == 0);
        if (shape_.has_snapshots && below(3) == 0)
            return harness::event(table_, 'r', "null", (rows[id] = make(id)).json());
        if (!is_there) return harness::inserted(table_, (rows[id] = make(id)).json(), transaction_);

        const Item before = rows.contains(id) ? rows[id] : make(id);
        const bool can_go = !has_children(id) || is_odd();
        if (below(6) == 0 && can_go) {
            rows.erase(id);
            return harness::deleted(table_, before.json(), transaction_);
        }
        const int other = static_cast<int>(below(40));
        Item after = make(below(8) == 0 && can_go && (!rows.contains(other) || is_odd()) ? other : id);
        Item sent = after;
        if (below(3) == 0 && table_ != "keyless") {
            after.doc = before.doc;
            sent.doc = "__debezium_unavailable_value";
        }
        rows.erase(id);
        rows[after.id] = after;
        return harness::updated(table_, before.json(), sent.json(), transaction_);
    }

private:
    std::size_t below(std::size_t limit) { return random_() % limit; }
    bool is_odd() { return below(shape_.rarity) == 0; }

    bool has_children(int id) {
        if (table_ != "parents") return false;
        for (const auto& child : tables_["children"]) {
            if (child.second.link == std::to_string(id)) return true;
        }
        return false;
    }

    Item make(int id) {
        const std::vector<std::string> odd_numbers = {"null", "13",  "901", "902", "903", "904",
                                                      "905",  "906", "911", "912", "913"};
        Item item{id, is_odd() ? odd_numbers[below(odd_numbers.size())] : std::to_string(20 + below(3)),
                  fmt::format("d{}", below(100))};
        if (table_ == "distinct_links") item.link = std::to_string(is_odd() ? 7 : 100 + ++links_);
        const auto parent = static_cast<int>(below(40));
        if (table_ == "children" && (tables_["parents"].contains(parent) || is_odd()))
            item.link = std::to_string(parent);
        return item;
    }

    std::mt19937 random_;
    const HistoryShape& shape_;
    std::map<std::string, std::map<int, Item>> tables_;
    std::string table_;
    int transaction_ = 1;
    int links_ = 0;
};

}  // namespace

std::string random_history(unsigned seed, int changes, const HistoryShape& shape) {
    History history(seed, shape);
    std::string lines;
    for (int change = 0; change < changes; ++change) lines += history.next();
    return lines;
}
