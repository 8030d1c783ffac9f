#include "mapping/kinds.hpp"
#include "mapping/rows.hpp"

namespace rh {
namespace {

/// Appends a row for each image of a change.
class Audit : public Mapping {
public:
    explicit Audit(const MappingParts& parts)
        : rows_(parts), images_(parts.images), entry_type_(*images_.table().find(audit_entry_type)) {}

    WantedWrite first(Write& write) override {
        const Operation operation = write.change.operation;
        if (deletes(write.kind)) {
            // This refuses a delete that names no row.
            if (lacks_before_image(write)) rows_.match(write.old_row);
            return append(write.old_row, operation == Operation::Delete ? nullptr : "DL");
        }
        rows_.require_whole(write);
        if (operation != Operation::Update) return append(write.new_row, nullptr);
        if (write.kind == WriteKind::Insert) return append(write.new_row, "PT");
        return {.verb = WantedWrite::Verb::Insert, .values = write.old_row, .is_last = false};
    }

    WantedWrite next(Write& write, std::uint64_t /*rows*/) override {
        return insert_of(write.new_row, {Written::Kind::Inserted, 2});
    }

    WantedWrite clear(const Change& change, Arena& arena) override {
        const std::size_t width = images_.table().columns.size();
        const MutableRow row(arena.make_array<Value>(width), width);
        images_.map_without_source(change, false, row, arena);
        return append(row, nullptr);
    }

    [[nodiscard]] bool is_atomic() const override { return false; }

private:
    static bool lacks_before_image(const Write& write) {
        return write.change.operation == Operation::Delete && write.change.before.empty();
    }

    /// `entry_type` is given where an exit has made another operation of the change.
    WantedWrite append(MutableRow row, const char* entry_type) const {
        if (entry_type != nullptr) row[entry_type_] = Value::text(entry_type);
        return insert_of(row, {Written::Kind::Inserted});
    }

    Rows rows_;
    const ImageMapper& images_;
    std::size_t entry_type_;
};

}  // namespace

std::unique_ptr<Mapping> make_audit(const MappingParts& parts) {
    return std::make_unique<Audit>(parts);
}

}  // namespace rh
