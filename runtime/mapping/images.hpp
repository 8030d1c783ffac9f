#pragma once

#include <string>
#include <vector>

#include "mapping/target_mapping.hpp"
#include "model/change.hpp"
#include "model/conversion/conversion.hpp"

namespace rh {

/// Makes final images out of a change's source images.
class ImageMapper {
public:
    struct Copy {
        std::size_t to = 0;
        std::size_t from = 0;
    };
    struct Constant {
        std::size_t to = 0;
        Value value;
    };

    /// `shape` must outlive the mapper.
    ImageMapper(const TableRule& rule, const Table& source, const TargetMapping& shape, std::string source_id);

    /// Fills `final` and, for an update, `old_final`. A value that does not fit the target's type is left as it is,
    /// since an exit may yet replace it; `require_fit` refuses it.
    void map(const Change& change, MutableRow final, MutableRow old_final, Arena& arena) const;
    void require_fit(const Change& change, MutableRow final, MutableRow old_final, Arena& arena) const {
        if (!conversions_.empty() && !final.empty()) convert_the_rest(change, final, old_final, arena);
    }

    /// Makes all absent but the constants and the journal columns.
    void map_without_source(const Change& change, bool is_old, MutableRow row, Arena& arena) const;

    [[nodiscard]] const Table& table() const { return final_; }
    [[nodiscard]] const std::vector<std::size_t>& key() const { return key_; }
    [[nodiscard]] const std::vector<Copy>& copies() const { return copies_; }
    /// Those of the copies that fill the key.
    [[nodiscard]] const std::vector<Copy>& key_copies() const { return key_copies_; }
    [[nodiscard]] const std::vector<Constant>& constants() const { return constants_; }

private:
    struct Journal {
        std::size_t to = 0;
        JournalField field = JournalField::Timestamp;
    };

    struct Conversion {
        Copy copy;
        Converter convert;
    };

    void map_image(const Change& change, Row source, bool is_old, MutableRow row, Arena& arena) const;
    void convert_the_rest(const Change& change, MutableRow final, MutableRow old_final, Arena& arena) const;
    void convert_what_fits(MutableRow row, Arena& arena) const;

    const Table& final_;
    std::string source_id_;
    Arena constant_text_;
    std::vector<std::size_t> key_;
    std::vector<Copy> copies_;
    std::vector<Copy> key_copies_;
    std::vector<Conversion> conversions_;
    std::vector<Constant> constants_;
    std::vector<Journal> journals_;
};

}  // namespace rh
