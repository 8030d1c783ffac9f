#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/table_rule.hpp"
#include "model/arena.hpp"
#include "model/table.hpp"
#include "model/value.hpp"
#include "sources/csv/csv_scanner.hpp"
#include "sources/csv/csv_spelling.hpp"

namespace rh {

/// Turns the fields of a CSV file into values of their columns' types.
///
/// A value with two readings takes the convention that other values of its column prove. Where none has come yet, a
/// second reader goes ahead to look for one, so memory stays flat.
class CsvValues {
public:
    using Reopen = std::function<std::unique_ptr<CsvScanner>()>;

    /// `columns` has the column of each field, or null. `reopen` is empty where the file cannot be read again.
    CsvValues(const CsvConfig& dialect, char separator, const std::vector<const Column*>& columns, Reopen reopen);

    /// `text` is UTF-8 that lasts as long as `arena`. Throws a row failure for a value that does not fit, and a fatal
    /// one where a setting must say how to read it.
    Value read(std::size_t field, std::string_view text, bool quoted, Arena& arena);

private:
    struct Field {
        const Column* column = nullptr;
        Conventions set = 0;     ///< By the configuration.
        Conventions proven = 0;  ///< By values that have only one reading.
        Conventions used = 0;    ///< For values that have two.
    };

    Value number(Field& field, std::string_view text, Arena& arena);
    Value date(Field& field, std::string_view text, Arena& arena);
    Conventions choose(Field& field, std::string_view text, Readings readings);
    Conventions infer(Field& field, std::string_view text);
    void look_ahead(const Field& wanted, std::uint64_t most_rows);
    [[noreturn]] static void refuse_to_guess(const Field& field, std::string_view text, std::string_view complaint);

    const CsvConfig& dialect_;
    char separator_;
    std::vector<Field> fields_;
    Reopen reopen_;
    std::unique_ptr<CsvScanner> scout_;
    std::string respelled_;
};

}  // namespace rh
