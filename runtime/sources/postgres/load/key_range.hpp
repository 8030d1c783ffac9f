#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/pipeline_config.hpp"
#include "sources/postgres/server/publication.hpp"
#include "state/payload_cipher.hpp"

namespace rh::postgres {

/// An SQL list of names or texts, each quoted by `quote`.
std::string list_of(const std::vector<std::string>& items, std::string (*quote)(std::string_view));

/// The rows of a table that a load has copied. It takes the partitions by rising OID, and each in the order of its key.
struct KeyRange {
    std::uint32_t member = 0;  ///< The last partition, or the table itself.
    std::vector<std::string> columns;
    std::vector<std::string> last;  ///< As the server prints them.
    std::uint64_t filters = 0;      ///< A digest of the publication's row filters, under which they were chosen.

    /// An SQL condition for the rows of `member` that lie past it.
    [[nodiscard]] std::string rows_after() const;
    /// Only the server knows its collations and types, so it is asked unless the key is all integers. Nothing where the
    /// row lacks the key.
    [[nodiscard]] std::optional<bool> contains(Connection& connection, const SentTable& table,
                                               std::span<const pgoutput::Datum> row) const;
};

/// A key can be just what a mask hides, so the target gets it encrypted, under what it does not know: the source's URL,
/// `error_key` and the params of the table's exits.
class KeyCipher {
public:
    KeyCipher(const PipelineConfig& pipeline, const TableRule& rule);

    std::string encrypt(const KeyRange& range);
    /// Nothing where one of those settings has changed.
    std::optional<KeyRange> decrypt(const std::string& stored);

private:
    state::PayloadCipher cipher_;
};

}  // namespace rh::postgres
