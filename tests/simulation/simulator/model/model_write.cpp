#include "model/model_write.hpp"

#include <algorithm>

namespace sim {
namespace {

using Kind = Entry::Kind;
using Conflict = Entry::Conflict;

struct Refusal {};

void require(bool condition) {
    if (!condition) throw Refusal{};
}

std::string value_in(const Image& row, const std::string& column) {
    const auto found = row.find(column);
    return found == row.end() ? null : found->second;
}

bool fits(const Image& row, const Image& pattern) {
    return std::all_of(pattern.begin(), pattern.end(),
                       [&](const auto& cell) { return value_in(row, cell.first) == cell.second; });
}

void overlay(Image& row, const Image& values) {
    for (const auto& [column, value] : values) {
        if (value == null) {
            row.erase(column);
        } else {
            row[column] = value;
        }
    }
}

class Write {
public:
    Write(const Entry& entry, const Record& record, Rows& rows)
        : entry_(entry),
          record_(record),
          rows_(rows),
          new_(mapped(record.op == 'd' ? record.before : record.after)),
          old_(record.op == 'u' ? mapped(record.before) : new_) {
        if (record.op == 'u') old_.emplace("id", new_.at("id"));
    }

    void copy() {
        if (record_.op == 't') {
            std::erase_if(rows_, [&](const Image& row) { return fits(row, mapped({})); });
        } else if (record_.op == 'd') {
            require(remove() || entry_.kind == Kind::Adaptive);
        } else if (entry_.kind == Kind::Adaptive || (is_snapshot() && entry_.kind != Kind::Keyless)) {
            upsert();
        } else if (record_.op == 'c') {
            create();
        } else {
            require(update(old_));
        }
    }

    /// Returns the winner, if there is a conflict.
    std::string settle() {
        const auto row = record_.op == 't' ? rows_.end() : find(old_);
        const bool is_there = row != rows_.end();
        const bool is_expected = record_.op == 'c' ? !is_there : record_.op == 't' || (is_there && fits(*row, old_));
        if (is_expected || is_snapshot()) {
            copy();
            return "";
        }
        if (entry_.conflict == Conflict::TargetWins) return "target";
        if (entry_.conflict == Conflict::Largest && is_there) {
            const Image& incoming = new_.contains("n") ? new_ : old_;
            require(incoming.contains("n"));
            if (row->contains("n") && std::stol(incoming.at("n")) <= std::stol(row->at("n"))) return "target";
        }
        if (record_.op == 'd') {
            remove();
        } else {
            upsert();
        }
        return "source";
    }

    void audit() {
        const auto append = [&](const Image& image, const char* type) {
            overlay(rows_.emplace_back(Image{{"entry_type", type}, {"sequence", std::to_string(record_.sequence)}}),
                    image);
        };
        require_whole();
        if (record_.op == 'u') append(old_, "UB");
        const bool is_streamed = record_.delivery == Record::Delivery::Stream;
        const std::map<char, const char*> types = {
            {'c', is_streamed ? "PT" : "RR"}, {'u', "UP"}, {'d', "DL"}, {'t', is_streamed ? "CR" : "RS"}};
        append(new_, types.at(record_.op));
    }

    void summarize() {
        if (record_.op == 't') return rows_.clear();
        if (record_.op != 'c') post(old_, -1);
        new_.insert(old_.begin(), old_.end());
        if (record_.op != 'd') post(new_, 1);
    }

    void consolidate() {
        const Image nulls = mapped({{"grp", null}, {"n", null}, {"note", null}});
        if (record_.op == 't' || record_.op == 'd') {
            set_all(new_.empty() ? new_ : key_of(new_), nulls);
            return;
        }
        if (key_of(old_) != key_of(new_)) {
            require_whole();
            set_all(key_of(old_), nulls);
        }
        if (!set_all(key_of(new_), new_) && entry_.kind == Kind::ConsolidateOne) create();
    }

private:
    [[nodiscard]] bool is_snapshot() const { return record_.delivery == Record::Delivery::Snapshot; }

    [[nodiscard]] Image mapped(const Image& image) const {
        const bool is_signed = entry_.exit && entry_.exit->before && entry_.exit->signs;
        Image row;
        for (const auto& [column, value] : image)
            row[entry_.column(column)] = is_signed && column == "note" && value != null ? value + "!" : value;
        if (!entry_.adds_columns()) row.erase(entry_.column("extra"));
        if (entry_.kind == Kind::Shared) row["origin"] = entry_.source;
        return row;
    }

    [[nodiscard]] Image key_of(const Image& image) const {
        return entry_.kind == Kind::Keyless ? image : mapped({{"id", image.at("id")}});
    }

    Rows::iterator find(const Image& image) {
        const Image key = key_of(image);
        return std::find_if(rows_.begin(), rows_.end(), [&](const Image& row) { return fits(row, key); });
    }

    void require_whole() const {
        require(record_.op != 'u' || entry_.fills_absent ||
                (record_.after.contains("n") && record_.after.contains("note")));
    }

    void store(Rows::iterator place) {
        Image row = place == rows_.end() ? Image() : *place;
        overlay(row, new_);
        require(!entry_.refuses_null || row.contains("note"));
        const auto rival = entry_.kind == Kind::Keyless ? place : find(row);
        require(rival == place || rival == rows_.end());
        (place == rows_.end() ? rows_.emplace_back() : *place) = std::move(row);
    }

    void create() {
        require_whole();
        store(rows_.end());
    }

    bool update(const Image& finder) {
        const auto row = find(finder);
        if (row == rows_.end()) return false;
        store(row);
        return true;
    }

    void upsert() {
        if (!update(old_) && !update(new_)) create();
    }

    bool remove() {
        const auto row = find(old_);
        if (row == rows_.end()) return false;
        rows_.erase(row);
        return true;
    }

    bool set_all(const Image& pattern, const Image& values) {
        bool has_any = false;
        for (Image& row : rows_) {
            if (!fits(row, pattern)) continue;
            overlay(row, values);
            has_any = true;
        }
        return has_any;
    }

    void post(const Image& terms, long sign) {
        const std::string& group = terms.at("grp");
        auto row = std::find_if(rows_.begin(), rows_.end(), [&](const Image& sums) { return sums.at("grp") == group; });
        require(row != rows_.end() || sign > 0);
        if (row == rows_.end()) row = rows_.insert(row, {{"grp", group}, {"total", "0"}, {"members", "0"}});
        row->at("total") = std::to_string(std::stol(row->at("total")) + sign * std::stol(terms.at("n")));
        row->at("members") = std::to_string(std::stol(row->at("members")) + sign);
    }

    const Entry& entry_;
    const Record& record_;
    Rows& rows_;
    Image new_;
    Image old_;
};

}  // namespace

Written write(const Entry& entry, const Record& record, Rows& rows) {
    Write write(entry, record, rows);
    try {
        if (entry.conflict != Conflict::None) return {.winner = write.settle()};
        if (entry.consolidates()) {
            write.consolidate();
        } else if (entry.kind == Kind::Audit) {
            write.audit();
        } else if (entry.kind == Kind::Summarize) {
            write.summarize();
        } else {
            write.copy();
        }
    } catch (const Refusal&) {
        return {.is_refused = true};
    }
    return {};
}

}  // namespace sim
