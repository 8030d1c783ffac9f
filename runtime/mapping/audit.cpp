#include "mapping/kinds.hpp"
#include "mapping/rows.hpp"

namespace rh {
namespace {

/// Appends a row for each image of a change.
class Audit : public Mapping {
public:
    explicit Audit(const MappingParts& parts)
        : rows_(parts),
          images_(parts.images),
          table_(parts.table),
          entry_type_(*images_.table().find(audit_entry_type)) {}

    Written write(const Write& write) override {
        const Operation operation = write.change.operation;
        if (deletes(write.kind)) {
            // This refuses a delete that names no row.
            if (operation == Operation::Delete && write.change.before.empty()) rows_.match(write.old_row);
            append(write.old_row, operation == Operation::Delete ? nullptr : "DL");
            return {Written::Kind::Inserted};
        }
        rows_.require_whole(write);
        const bool has_two_images = operation == Operation::Update && write.kind != WriteKind::Insert;
        if (has_two_images) append(write.old_row, nullptr);
        append(write.new_row, operation == Operation::Update && !has_two_images ? "PT" : nullptr);
        return {Written::Kind::Inserted, has_two_images ? 2U : 1U};
    }

    Written clear(const Change& change, Arena& arena) override {
        const std::size_t width = images_.table().columns.size();
        const MutableRow row(arena.make_array<Value>(width), width);
        images_.map_without_source(change, false, row, arena);
        table_.insert(row);
        return {Written::Kind::Inserted};
    }

    [[nodiscard]] bool is_atomic() const override { return false; }

private:
    /// `entry_type` is given where an exit has made another operation of the change.
    void append(MutableRow row, const char* entry_type) {
        if (entry_type != nullptr) row[entry_type_] = Value::text(entry_type);
        table_.insert(row);
    }

    Rows rows_;
    const ImageMapper& images_;
    TargetTable& table_;
    std::size_t entry_type_;
};

}  // namespace

std::unique_ptr<Mapping> make_audit(const MappingParts& parts) {
    return std::make_unique<Audit>(parts);
}

}  // namespace rh
