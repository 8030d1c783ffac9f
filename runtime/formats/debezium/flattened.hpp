#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/json/json.hpp"

namespace rh {

/// Takes apart a row that Debezium's `ExtractNewRecordState` has made of an event. The fields that it adds, such as
/// `__op` and `__source_lsn`, go back to the parts of the envelope that they came from.
class Flattened {
public:
    /// The results point into `payload`, and last until the next call.
    void read(const Json& payload);

    /// Without `__op`, a row that is not marked as deleted counts as an update.
    [[nodiscard]] std::string_view op() const { return op_; }
    [[nodiscard]] bool tells_operation() const { return tells_operation_; }
    /// Whether deletes come as rows too, and not as bare tombstones.
    [[nodiscard]] bool marks_deletes() const { return is_deleted_.has_value(); }
    [[nodiscard]] const Json& row() const { return row_.front(); }
    [[nodiscard]] const Json& source() const { return source_.front(); }
    [[nodiscard]] const Json& transaction() const {
        return transaction_.size() > 1 ? transaction_.front() : Json::missing;
    }

private:
    bool take_added(const Json& field);

    std::string_view op_;
    bool tells_operation_ = false;
    std::optional<bool> is_deleted_;
    // Each is an object and its members.
    std::vector<Json> row_;
    std::vector<Json> source_;
    std::vector<Json> transaction_;
};

}  // namespace rh
