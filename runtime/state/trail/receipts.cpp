#include "state/trail/receipts.hpp"

#include <array>

#include "state/own_table.hpp"
#include "state/payload_cipher.hpp"
#include "state/state.hpp"
#include "support/codec.hpp"
#include "support/error.hpp"

namespace rh::state {
namespace {

using ReceiptRow = std::array<Value, 2>;

}  // namespace

Receipts::Receipts(Target& target) : table_(target.open_table(State::definition())) {}

std::string Receipts::write_next() {
    std::string receipt = "commit:" + to_hex(random_bytes(16));
    const ReceiptRow row{Value::text(receipt), number(0)};
    if (stored_.empty() || table_->update(ReceiptRow{Value::text(stored_)}, row, Reach::Key) == 0) table_->insert(row);
    return receipt;
}

// A read would not wait for a row that is not committed yet, and an insert of the same key does.
bool Receipts::is_stored(Target& target, const std::string& receipt) {
    bool is_taken = false;
    target.begin();
    try {
        target.open_table(State::definition())->insert(ReceiptRow{Value::text(receipt), number(0)});
    } catch (const Error& error) {
        is_taken = error.failure().code == code::duplicate;
        if (!is_taken) throw;
    }
    target.rollback();
    return is_taken;
}

void Receipts::try_to_remove(Target& target, const std::string& receipt) noexcept {
    if (receipt.empty()) return;
    try {
        target.begin();
        target.open_table(State::definition())->remove(ReceiptRow{Value::text(receipt)}, Reach::Key);
        target.commit();
    } catch (const Error&) {
        // A receipt that stays is never read.
        target.rollback();
    }
}

}  // namespace rh::state
